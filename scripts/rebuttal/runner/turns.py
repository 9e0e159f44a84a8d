"""One turn: seat a provider, run its CLI, and store what came of it."""

from __future__ import annotations

from pathlib import Path

from rebuttal import limits, protocols, schema
from rebuttal.errors import Json, RebuttalError
from rebuttal.material.workspace import Workspace
from rebuttal.model.settings import Reviewer, Settings
from rebuttal.privacy import masking
from rebuttal.protocols.moves import Ask
from rebuttal.providers import PROVIDERS, process, surroundings, survey
from rebuttal.providers.base import Answer, Failure, Request
from rebuttal.replies import reading as replies
from rebuttal.runner import answers, prompts, routing
from rebuttal.runner.session import Session, workspace
from rebuttal.settings import load as load_settings
from rebuttal.store.events import Log

# The opponent and the judge can be scored on silence. Nobody else's silence can be argued with.
_MAY_BE_EMPTY = ("opponent", "opening", "judge")
_ADVICE = {
    "login": "Run `{provider.login_command}`, or check the API key.",
    "model": "Check the model's name, or leave it out.",
    "usage_limit": "Wait for the reset, or use the other provider.",
    "network": "Check the connection and the provider's status.",
    "timeout": 'Raise "turn_timeout_seconds" in config.json, or ask a narrower question.',
}


def take(session: Session, log: Log, ask: Ask, settings: Settings) -> None:
    routed = routing.route(log, ask.seat, session.store.folder, settings)
    provider = PROVIDERS[routed["provider"]]
    conversation = None if ask.is_fresh else _conversation(log, ask.seat, provider.name)
    prompt = prompts.render(ask, is_new_conversation=not conversation)
    limits.refuse_long("prompt", prompt, limits.PROMPT_CHARS)
    seconds = log.option("timeout") or settings.turn_timeout_seconds
    session.clear_turn()
    with workspace(log, settings, session.scratch) as space:
        request = Request(
            persona=prompts.persona(ask.persona),
            prompt=prompt,
            schema=None if ask.shape == replies.FREE_TEXT else schema.load(ask.shape),
            folder=space.folder,
            reads_files=bool(space.root),
            hidden=_hidden(log, space),
            web=settings.advocate_web if log.kind == "advocate" else settings.debate_web,
            model=routed["model"],
            reasoning=routed["reasoning"],
            conversation=conversation,
            spool=session.spool,
            scratch=session.folder / "scratch",
            reviewer=Reviewer(provider.name, provider.name),
            project=space.root,
        )
        invocation = provider.invocation(request)
        turn = {"seat": ask.seat, "shape": ask.shape, "round": ask.round, "provider": provider.name}
        with session.store.transaction():
            if session.log().halt:
                return
            session.append("routed", routed)
            session.append("asked", {**turn, "conversation": conversation, "chars": len(prompt)})

        def is_cancelled() -> bool:
            news = session.store.events(session.id, skip=len(log.events))
            return any(event.type == "cancelled" for event in news)

        ending = process.run_turn(invocation, space.folder, session.spool, seconds, is_cancelled)
        answer = provider.read(*process.spooled(session.spool))
        failure = _collect(session, answer, space, settings)
    if failure and ending == "cancelled":
        session.append("abandoned", {**turn, "conversation": answer.conversation})
    elif failure:
        _fail(session, turn, answer, _cause(failure, ending, seconds))
    session.clear_turn()


def salvage(session: Session) -> None:
    """Store the answer of a turn that finished under a worker that did not."""
    log = session.log()
    later = {event.type for event in log.since("asked")}
    if session.spool.exists() and log.all("asked") and "answered" not in later:
        answer = PROVIDERS[log.last("asked")["provider"]].read(*process.spooled(session.spool))
        settings = load_settings()
        with workspace(log, settings, session.scratch) as space:
            _collect(session, answer, space, settings)
    session.clear_turn()


def _conversation(log: Log, seat: str, provider: str) -> str | None:
    """The seat's native conversation, unless another provider has spoken since or it is gone."""
    for event in reversed(log.events):
        if event.data.get("seat") == seat and event.type in ("answered", "forgotten"):
            is_ours = event.type == "answered" and event.data.get("provider") == provider
            return event.data["conversation"] if is_ours else None
    return None


def _hidden(log: Log, space: Workspace) -> list[Path]:
    hidden = space.denials.paths(space.folder)
    if log.kind == "plan" and not log.all("answered"):
        hidden.append(Path(log.start["folder"]))  # it holds the other planner's plan
    return [path for path in hidden if path.exists()]


def _collect(
    session: Session, answer: Answer, space: Workspace, settings: Settings
) -> Failure | None:
    """Store the answer to the last question, or say why there is none."""
    log = session.log()
    asked = next(event for event in reversed(log.events) if event.type == "asked")
    turn = {key: asked.data[key] for key in ("seat", "shape", "round", "provider")}
    hit_limit = bool(answer.failure and answer.failure.kind == "usage_limit")
    if answer.windows or hit_limit:
        survey.cache(session.store.folder).note_turn(turn["provider"], answer.windows, hit_limit)
    if answer.text is None:
        return answer.failure or Failure("provider", "it ended without an answer")
    if len(answer.text) > limits.REPLY_CHARS:
        return Failure("too_long", f"its reply is over {limits.REPLY_CHARS:,} characters")
    reply = replies.read(turn["shape"], answer.text)
    has_nothing_to_say = not any(reply.content.values()) and not log.proposal
    if turn["shape"] not in _MAY_BE_EMPTY and (reply.form == "empty" or has_nothing_to_say):
        return Failure("empty", "its reply was empty")

    turn.update(
        model=answer.model or log.last("routed", seat=turn["seat"])["model"],
        conversation=answer.conversation,
        could_read=answer.could_read if space.root else None,
        seconds=round((session.spool / process.STDOUT).stat().st_mtime - asked.at, 2),
        warnings=answer.warnings,
        **_usage(log, turn["provider"], answer),
    )
    checked = answers.checked(turn, reply, space, log.sections)
    update = None
    if turn["seat"] == "proposer":  # files may have changed while it wrote
        with workspace(log, settings) as latest:
            update = session.new_material(log, latest, settings)
    with session.store.transaction():
        if update:
            session.add_material(update)
        answers.record(session, checked)
    return None


def _usage(log: Log, provider: str, answer: Answer) -> Json:
    earlier = log.last("answered", provider=provider, conversation=answer.conversation)
    is_running_total = PROVIDERS[provider].counts_cumulatively and earlier and answer.conversation
    before = earlier["tokens"] if is_running_total else (0, 0, 0)
    spent = (now - then if now >= then else now for now, then in zip(answer.tokens, before))
    keys = ("input_tokens", "cached_input_tokens", "output_tokens")
    return {"tokens": answer.tokens, "usage": dict(zip(keys, spent))}


def _cause(failure: Failure, ending: str, seconds: float) -> Failure:
    """A CLI that names a lasting fault and then hangs has still named it."""
    if ending == "too_long":
        return Failure("too_long", f"it printed over {limits.STREAM_BYTES:,} bytes")
    if ending == "timeout" and failure.kind in ("provider", "network"):
        last_words = f" (last: {failure.message})" if failure.kind == "network" else ""
        return Failure("timeout", f"no answer within the deadline of {seconds:g} s{last_words}")
    return failure


def _fail(session: Session, turn: Json, answer: Answer, failure: Failure) -> None:
    log, name = session.log(), turn["provider"]
    if failure.kind == "lost_conversation" and log.last("asked")["conversation"]:
        warning = f"The {turn['seat']}'s conversation was gone; a new one got the saved transcript."
        session.append("forgotten", {**turn, "warnings": [warning]})
        return
    kind, advice = failure.kind, _ADVICE.get(failure.kind, "").format(provider=PROVIDERS[name])
    message = f"{name} failed: {masking.mask(failure.message).rstrip('.')}."
    if kind in ("network", "timeout"):
        retries = sum(event.type == "retrying" for event in log.since("answered", "resumed"))
        if retries < protocols.RULES[log.kind].retries:
            session.append("retrying", {**turn, "warnings": [f"{message} It was asked again."]})
            return
    if kind in ("network", "login") and surroundings.may_be_sandboxed():
        kind, advice = "sandbox", surroundings.SANDBOX_ADVICE
    details = {**turn, "conversation": answer.conversation}
    fail(session, RebuttalError(kind, f"{message} {advice}".strip(), **details))


def fail(session: Session, error: RebuttalError) -> None:
    with session.store.transaction():
        if not session.log().halt:
            session.append("failed", error.as_result())
