"""Finds protected values, and redacts or masks them."""
import re
from toolgap.policy.sensitive.markers import *
DETECTORS = ("ssn", "card", "iban", "email", "phone", "secret")
_P = {"ssn": r"\b\d{3}[- ]\d\d[- ]\d{4}\b", "email": r"[\w.+-]{1,64}@[\w-]+\.[\w.]*\w", "phone": r"\b\d{3}-\d{3}-\d{4}\b"}
class Sensitive:
    def __init__(self, detectors=(), values=(), patterns={}):
        self._all = [(d, _P[d]) for d in detectors if d in _P] + [("value", re.escape(v)) for v in values] + list(patterns.items())
    def find(self, text):
        found = [Finding(m[1], *m.span(), m[2]) for m in MARKER.finditer(text)]
        found += [Finding(k, *m.span(), key_of(re.sub(r"\W", "", m[0].lower()))) for k, p in self._all for m in re.finditer(p, text, re.I)]
        return sorted(found, key=lambda f: f.start)
    def found_in(self, value):
        return self.find(str(value))
    def _swap(self, value, by):
        if isinstance(value, dict):
            return {self._swap(k, by): self._swap(v, by) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(self._swap(v, by) for v in value)
        if not isinstance(value, str):
            return value
        out, at = [], 0
        for f in self.find(value):
            if f.start >= at:
                out += [value[at:f.start], by(f)]
                at = f.end
        return "".join(out) + value[at:]
    def redact(self, value):
        return self._swap(value, lambda f: placeholder(f.kind))
    def mask(self, value):
        return self._swap(value, lambda f: marker(f.kind, f.key))
