"""Scripted replies, as steps for either mock."""

BUG = {"path": "pages.py", "line": 3, "quote": "return total // size"}
INVENTED = {"path": "pages.py", "line": 2, "quote": "size = int(request.args['size'])"}
# Exits 20 on the planted bug, and 0 without it.
SCRIPT = """python3 -c 'import sys, pages
got = pages.last_page(11, 10)
print("expected 2, got", got)
sys.exit(0 if got == 2 else 20)'
"""
# Requests for one turn that keeps failing. Codex retries by itself, to ride out a 429 or a 503.
CODEX_TRIES = {500: 9, 401: 3, "cut": 3}


def lasting(fault, vendor):
    """A fault that outlasts the CLI's own retries, and so fails one turn."""
    return {**fault, "times": CODEX_TRIES[fault.get("status", "cut")] if vendor == "codex" else 1}


def objection(claim="The last page is lost.", severity="blocker", evidence=(), **more):
    told = {"failure": "11 items in pages of 10 give 1.", "fix": "Round up."}
    return {"severity": severity, "claim": claim, **told, "evidence": list(evidence), **more}


def ruling(number, decision, reason="Checked.", evidence=(), **more):
    return {"id": number, "ruling": decision, "reason": reason, "evidence": list(evidence), **more}


def answer(number, action="rebut", reason="I checked.", evidence=(), **more):
    return {"id": number, "action": action, "reason": reason, "evidence": list(evidence), **more}


def critique(
    verdict="AGREE", *objections, rulings=(), summary="My summary.", agreed=(), ready=None
):
    lists = {"agreed": list(agreed), "objections": list(objections), "rulings": list(rulings)}
    ready = verdict == "AGREE" if ready is None else ready
    return {"reply": {"verdict": verdict, "summary": summary, **lists, "change_is_ready": ready}}


def opening(view="My own view.", evidence=(), objections=(), ready=False):
    lists = {"evidence": list(evidence), "objections": list(objections)}
    return {"reply": {"view": view, **lists, "change_is_ready": ready}}


def proposal(text="It is right.", *answers, findings=()):
    return {"reply": {"proposal": text, "answers": list(answers), "findings": list(findings)}}


def advocacy(*claims, argument="The long argument for.", evidence=()):
    return {"reply": {"argument": argument, "claims": list(claims), "evidence": list(evidence)}}


def criticism(*objections, argument="The long argument against.", evidence=()):
    lists = {"objections": list(objections), "evidence": list(evidence)}
    return {"reply": {"argument": argument, **lists}}


def judgement(conclusion="", side=None, focus="", rulings=()):
    decision = {"conclusion": conclusion, "prevailing_side": side, "focus": focus}
    verdict = "resolved" if conclusion else "unresolved"
    return {
        "reply": {"reasoning": "Weighed.", "verdict": verdict, **decision, "rulings": list(rulings)}
    }
