"""An MCP server with OAuth, on the official SDK. It prints its port, and its user allows every client."""

import secrets
import socket
import time

import uvicorn
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import PlainTextResponse


class Service(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """Each refresh token works once, and using one again ends the login."""

    def __init__(self) -> None:
        self.clients: dict[str, Client] = {}
        self.codes: dict[str, AuthorizationCode] = {}
        self.access: dict[str, AccessToken] = {}
        self.refresh: dict[str, RefreshToken] = {}

    def end_logins(self) -> None:
        self.access.clear()
        self.refresh.clear()

    def issue(self, grant: AuthorizationCode | RefreshToken) -> OAuthToken:
        access, refresh = secrets.token_hex(), secrets.token_hex()
        terms = grant.model_dump(include={"client_id", "scopes", "resource"})
        self.access[access] = AccessToken(token=access, **terms)
        self.refresh[refresh] = RefreshToken(token=refresh, **terms)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    async def get_client(self, client_id: str) -> Client | None:
        return self.clients.get(client_id)

    async def register_client(self, client_info: Client) -> None:
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client: Client, params: AuthorizationParams) -> str:
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, expires_at=time.time() + 300, **params.model_dump()
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(
        self, client: Client, authorization_code: str
    ) -> AuthorizationCode | None:
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(
        self, client: Client, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return self.issue(authorization_code)

    async def load_refresh_token(self, client: Client, refresh_token: str) -> RefreshToken | None:
        if refresh_token not in self.refresh:
            self.end_logins()
        return self.refresh.get(refresh_token)

    async def exchange_refresh_token(
        self, client: Client, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return self.issue(self.refresh.pop(refresh_token.token))

    async def load_access_token(self, token: str) -> AccessToken | None:
        return self.access.get(token)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        self.end_logins()


listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]
service = Service()
settings = AuthSettings(
    issuer_url=AnyHttpUrl(f"http://127.0.0.1:{port}"),
    resource_server_url=AnyHttpUrl(f"http://127.0.0.1:{port}/mcp"),
    validate_token_resource=True,
    required_scopes=["notes"],
    client_registration_options=ClientRegistrationOptions(enabled=True, valid_scopes=["notes"]),
    revocation_options=RevocationOptions(enabled=True),
)
server = MCPServer("notes", auth_server_provider=service, auth=settings)


@server.tool()
def read() -> str:
    return "Buy milk."


async def control(request: Request) -> PlainTextResponse:
    """Lets the test void the tokens of one kind, and tells it how many logins are left."""
    if "access" in request.query_params:
        service.access.clear()
    if "refresh" in request.query_params:
        service.refresh.clear()
    return PlainTextResponse(str(len(service.refresh)))


app = server.streamable_http_app()
app.add_route("/void", control)
print(port, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
