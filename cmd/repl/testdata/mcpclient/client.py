"""Uses `errand mcp` through the official client: client.py MODE COMMAND [ARG...]."""

import os
import sys

import anyio
from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, TextContent


def text(result: CallToolResult) -> str:
    (content,) = result.content
    assert isinstance(content, TextContent), result
    return content.text


async def check_listing(client: Client) -> None:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert {"delegate", "vote", "noisy-p"} <= tools.keys(), tools.keys()
    arguments = set(tools["delegate"].input_schema["properties"])
    assert arguments == {"goal", "tools", "persona", "turns", "input", "returns", "hard"}, arguments


async def check_delegation(client: Client) -> None:
    steps: list[float] = []

    async def on_progress(progress: float, _total: float | None, _message: str | None) -> None:
        steps.append(progress)

    result = await client.call_tool("delegate", {"goal": "Read notes.md."}, progress_callback=on_progress)
    assert not result.is_error and text(result) == "Due on Friday.", result
    assert len(steps) > 1 and steps == sorted(set(steps)), steps

    result = await client.call_tool("delegate", {"goal": "Count.", "returns": {"type": "array"}})
    assert result.structured_content == {"result": [1, 2]}, result

    result = await client.call_tool("delegate", {"goal": "Run it.", "tools": ["shell", "write-file", "edit-file", "append-file"]})
    assert result.is_error and text(result).endswith("--allow shell)"), result


async def check_skills(client: Client) -> None:
    for name in "leave", "abandon":
        result = await client.call_tool(name)
        assert result.is_error and "called exit" in text(result), result
    result = await client.call_tool("noisy-p")
    assert result.structured_content == {"result": True}, result


async def check_cancellation(client: Client) -> None:
    """The model holds the first request, and answers the others as that arrives and as it is dropped."""
    async with anyio.create_task_group() as calls:
        calls.start_soon(client.call_tool, "delegate", {"goal": "Hang."})
        await client.call_tool("delegate", {"goal": "Wait for the request."})
        calls.cancel_scope.cancel()
    result = await client.call_tool("delegate", {"goal": "Wait for its end."})
    assert text(result) == "dropped", result


async def main(mode: str, command: str, *args: str) -> None:
    faults: list[Exception] = []

    async def on_message(message: object) -> None:
        if isinstance(message, Exception):  # a line that is not the protocol's
            faults.append(message)

    server = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    async with Client(server, mode=mode, message_handler=on_message) as client:
        for check in check_listing, check_delegation, check_skills, check_cancellation:
            await check(client)
    assert not faults, faults


anyio.run(main, *sys.argv[1:])
