"""Logs in each agent's format, for the tests, the benchmarks and the bundled samples."""

import json
from datetime import UTC, datetime, timedelta

from routerlib.catalogue.bundled import common_models
from routerlib.router.models import exact


class Log:
    def __init__(self, name="session", day=1, project="project"):
        self.name, self.project, self.records = name, project, []
        self.time = datetime(2026, 11, 1, 9, tzinfo=UTC) + timedelta(days=day)
        self.begin()

    def begin(self):
        pass

    def wait(self, seconds):
        self.time += timedelta(seconds=seconds)
        return self

    def add(self, kind, /, **fields):
        self.records.append({"type": kind, "timestamp": self.time.isoformat().replace("+00:00", "Z"), **fields})
        return self

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record, separators=(",", ":")) + "\n" for record in self.records))
        return path


class PiLog(Log):
    def begin(self):
        self.add("session", version=3, id=self.name, cwd=self.project)

    def entry(self, kind, /, **fields):
        parent = self.records[-1]["id"] if len(self.records) > 1 else None
        return self.add(kind, id=f"{len(self.records):08x}", parentId=parent, **fields)

    def message(self, role, **fields):
        return self.entry("message", message={"role": role, "timestamp": int(self.time.timestamp() * 1000), **fields})

    def prompt(self, text):
        return self.message("user", content=[{"type": "text", "text": text}])

    def reply(
        self,
        fresh=3,
        read=0,
        write=0,
        output=100,
        model="openai-codex/gpt-5.6-terra",
        level="medium",
        rates=None,
        *,
        text="",
        edit=0,
        fails=False,
        **fields,
    ):
        tokens = {"input": fresh, "output": output, "cacheRead": read, "cacheWrite": write}
        if rates is None:
            listed = exact(model, common_models()).rates(fresh + read + write)
            rates = listed.input, listed.output, listed.cache_read, listed.cache_write
        cost = {kind: round(count * rate / 1e6, 9) for (kind, count), rate in zip(tokens.items(), rates, strict=True)}
        provider, model = model.split("/", 1)
        usage = tokens | {"cost": cost | {"total": round(sum(cost.values()), 9)}}
        content = [{"type": "text", "text": text}] if text else []
        if edit or fails:
            content.append({"type": "toolCall", "name": "write", "arguments": {"content": "x\n" * edit}})
        self.message(
            "assistant", content=content, provider=provider, model=model, thinkingLevel=level, usage=usage, **fields
        )
        return self.message("toolResult", toolName="write", content=[], isError=True) if fails else self

    def routed(self, profile, **data):
        """The entry that our extension writes before a prompt."""
        return self.entry("custom", customType="routerlib.route", data={"version": 1, "profile": profile, **data})

    def tool_result(self, text):
        return self.message("toolResult", toolName="read", content=[{"type": "text", "text": text}])


class CodexLog(Log):
    def begin(self):
        self.total = {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0}
        self.add(
            "session_meta", payload={"id": self.name, "source": "cli", "model_provider": "openai", "cwd": self.project}
        )

    def prompt(self, text):
        self.add("turn_context", payload={"model": "gpt-5.6-terra", "effort": "medium"})
        return self.add("event_msg", payload={"type": "user_message", "message": text})

    def reply(self, fresh=3, read=0, write=0, output=100, *, text="", edit=0, fails=False):
        if text:
            self.add("event_msg", payload={"type": "agent_message", "message": text})
        call = {"call_id": f"call-{len(self.records)}"}
        if edit or fails:
            patch = "*** Begin Patch" + "\n+x" * edit + "\n*** End Patch"
            self.add("response_item", payload={"type": "custom_tool_call", "input": patch, **call})
        if fails:
            self.add("response_item", payload={"type": "custom_tool_call_output", "output": "Exit code: 1", **call})
        last = {"input_tokens": fresh + read + write, "cached_input_tokens": read, "output_tokens": output}
        self.total = {kind: self.total[kind] + count for kind, count in last.items()}
        info = {"last_token_usage": last, "total_token_usage": self.total}
        return self.add("event_msg", payload={"type": "token_count", "info": info})

    def tool_result(self, text):
        return self.add("response_item", payload={"type": "function_call_output", "output": text})


class ClaudeLog(Log):
    def entry(self, kind, **fields):
        return self.add(
            kind, **{"sessionId": self.name, "cwd": self.project, "uuid": f"{self.name}-{len(self.records)}", **fields}
        )

    def prompt(self, text, **fields):
        return self.entry("user", message={"role": "user", "content": text}, **fields)

    def reply(
        self,
        fresh=3,
        read=0,
        write=0,
        output=100,
        id=None,
        model="claude-sonnet-5",
        *,
        text="",
        edit=0,
        fails=False,
        usage=(),
        **fields,
    ):
        usage = {
            "input_tokens": fresh,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": write,
            "output_tokens": output,
            **dict(usage),
        }
        content, call = [{"type": "text", "text": text}] if text else [], f"call-{self.name}-{len(self.records)}"
        if edit or fails:
            content.append({"type": "tool_use", "id": call, "name": "Write", "input": {"content": "x\n" * edit}})
        message = {
            "id": id or f"msg-{self.name}-{len(self.records)}",
            "model": model,
            "content": content,
            "usage": usage,
        }
        self.entry("assistant", message=message, **fields)
        return self.prompt([{"type": "tool_result", "tool_use_id": call, "is_error": True}]) if fails else self

    def tool_result(self, text):
        return self.prompt([{"type": "tool_result", "content": text}], toolUseResult={"interrupted": False})


def trial_log(rng, number, turns, complaints):
    """A conversation of light turns in a trial. `complaints` gives the chance of one after a turn in each arm."""
    log, context, before, unhappy = PiLog(f"trial-{number}", day=number), 20_000, None, False
    temper = rng.uniform(0.5, 1.5)  # some people complain more than others
    for _ in range(turns):
        arm = rng.choice(["fast", "control"])
        model = f"openai-codex/gpt-5.6-{'luna' if arm == 'fast' else 'terra'}"
        log.wait(30).routed("fast" if arm == "fast" else "balanced", trial=arm)
        log.prompt("That didn't work" if unhappy else "Rename the counter")
        read = context * (model == before)
        context += 1000
        log.wait(5).reply(read=read, write=context - read, output=300, model=model, level="low")
        before, unhappy = model, rng.random() < temper * complaints[arm]
    return log
