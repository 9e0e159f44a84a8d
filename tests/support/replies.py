"""Scripted replies, as steps for either mock."""

BUG = {"path": "pages.py", "line": 3, "quote": "return total // size"}
INVENTED = {"path": "pages.py", "line": 2, "quote": "size = int(request.args['size'])"}


def objection(claim="The last page is lost.", severity="blocker", evidence=()):
    told = {"failure": "11 items in pages of 10 give 1.", "fix": "Round up."}
    return {"severity": severity, "claim": claim, **told, "evidence": list(evidence)}


def ruling(number, decision, reason="Checked.", evidence=()):
    return {"id": number, "ruling": decision, "reason": reason, "evidence": list(evidence)}


def answer(number, action="rebut", reason="I checked.", evidence=()):
    return {"id": number, "action": action, "reason": reason, "evidence": list(evidence)}


def critique(verdict="AGREE", *objections, rulings=(), summary="My summary.", agreed=()):
    lists = {"agreed": list(agreed), "objections": list(objections), "rulings": list(rulings)}
    return {"reply": {"verdict": verdict, "summary": summary, **lists}}


def opening(view="My own view.", evidence=()):
    return {"reply": {"view": view, "evidence": list(evidence)}}


def proposal(text="It is right.", *answers):
    return {"reply": {"proposal": text, "answers": list(answers)}}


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
