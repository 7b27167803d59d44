"""A server on the official Python SDK: over stdio, or with "http" on a loopback port that it prints."""

import os
import socket
import sys

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("sample", log_level="WARNING")
waiting, cancelled = anyio.Event(), anyio.Event()


class Order(BaseModel):
    id: int
    price: float
    tags: list[str]
    note: str | None


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def subtract(minuend: int, amount: int) -> int:
    """Subtract one number from another. This sentence is not shown.

    Nor is this paragraph.
    """
    return minuend - amount


@server.tool()
def order(id: int, tags: list[str], price: float = 1.5, note: str | None = None) -> Order:
    """Make a record."""
    return Order(id=id, price=price, tags=tags, note=note)


@server.tool()
def power(base: int, exponent: int) -> int:
    return base**exponent


@server.tool(structured_output=False)
def echo(text: str):
    return text


@server.tool(structured_output=False)
def picture():
    return ["A dot.", Image(data=b"1234", format="png")]


@server.tool()
def fail(reason: str) -> str:
    raise ToolError(reason)


@server.tool()
def environment() -> dict[str, str]:
    return dict(os.environ, cwd=os.getcwd(), pid=str(os.getpid()))


@server.tool()
def crash(tally: str) -> str:
    """Add a mark to a file, and die."""
    with open(tally, "a") as file:
        file.write("x")
    print("out of cheese", file=sys.stderr, flush=True)
    os._exit(3)


@server.tool()
async def hang() -> str:
    waiting.set()
    try:
        await anyio.sleep_forever()
    finally:
        cancelled.set()


@server.tool()
async def until(event: str) -> bool:
    """Return once hang is "waiting", or "cancelled"."""
    await {"waiting": waiting, "cancelled": cancelled}[event].wait()
    return True


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="warning")).run([listener])
else:
    server.run()
