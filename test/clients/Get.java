import java.net.*;
import java.net.http.*;

/** Gets a URL with each of the JDK's two clients. With a second argument, it gives them the proxy's login. */
public class Get {
  public static void main(String[] args) throws Exception {
    var builder = HttpClient.newBuilder();
    if (args.length > 1) {
      String[] login = URI.create(System.getenv("https_proxy")).getUserInfo().split(":", 2);
      Authenticator.setDefault(new Authenticator() {
        protected PasswordAuthentication getPasswordAuthentication() {
          if (getRequestorType() != RequestorType.PROXY) return null;
          return new PasswordAuthentication(login[0], login[1].toCharArray());
        }
      });
      builder.authenticator(Authenticator.getDefault());
    }
    var url = URI.create(args[0]);
    System.out.println(new String(url.toURL().openStream().readAllBytes()));
    var request = HttpRequest.newBuilder(url).build();
    System.out.println(builder.build().send(request, HttpResponse.BodyHandlers.ofString()).body());
  }
}
