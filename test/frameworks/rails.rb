# Rails's routing and parameters, behind Rack's method override. It answers with what it understood.
require "action_controller"
require "json"
require "webrick"

class EchoController < ActionController::Metal
  def echo
    read = { route: "refunds", method: request.request_method, value: request.parameters["do_it"] }
    self.response_body = JSON.generate(read)
  rescue StandardError
    self.status = 400
    self.response_body = ""
  end
end

routes = ActionDispatch::Routing::RouteSet.new
routes.draw { match "/refunds", to: "echo#echo", via: :all }
quiet = { Logger: WEBrick::Log.new(File::NULL), AccessLog: [] }
Rack::Handler::WEBrick.run(Rack::MethodOverride.new(routes), Host: "127.0.0.1", Port: 0, **quiet) do |server|
  warn "http://127.0.0.1:#{server.config[:Port]} "
end
