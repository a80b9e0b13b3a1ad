<?php
// PHP's own parameters, merged with JSON as Laravel does it. It answers with what it understood.
$json = str_contains($_SERVER["CONTENT_TYPE"] ?? "", "json") ? json_decode(file_get_contents("php://input"), true) : null;
$all = (is_array($json) ? $json : []) + $_REQUEST;
$override = $_SERVER["HTTP_X_HTTP_METHOD_OVERRIDE"] ?? $all["_method"] ?? null;
$method = $_SERVER["REQUEST_METHOD"] === "POST" && is_string($override) ? strtoupper($override) : $_SERVER["REQUEST_METHOD"];
$route = trim(rawurldecode(parse_url($_SERVER["REQUEST_URI"], PHP_URL_PATH) ?: ""), "/");
echo json_encode(["route" => $route, "method" => $method, "value" => $all["do_it"] ?? null], JSON_INVALID_UTF8_SUBSTITUTE);
