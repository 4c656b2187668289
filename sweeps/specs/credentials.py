"""Keeping tokens and passwords out of logs, run folders and MLflow."""

import os
import re

_WORDS = r"TOKEN(?!S|IZ)|SECRET|PASSW|CREDENTIAL|APIKEY"
_SECRET_NAME = re.compile(rf"^(?!.*_(PATH|FILE)$).*({_WORDS}|_(KEY|PASS|PWD)$)", re.IGNORECASE)
# What stands before the host, where a password may hold a slash; or a secret among the query's parameters.
_LOGIN = re.compile(rf"(?<=://)(?:[^/\s]*|[^/\s:]*:(?!\d+/)\S*)@|(?<=[?&])\w*(?:{_WORDS})\w*=[^&\s]*", re.IGNORECASE)
_SHORTEST_SECRET = 8  # to blank out anything shorter would garble ordinary text


def holds_password(text: str) -> bool:
    """`git@` in an address is a user's name and no more."""
    return any(login != "git@" for login in _LOGIN.findall(text))


def is_secret(name: str, value: str) -> bool:
    return bool(_SECRET_NAME.search(name)) or holds_password(value)


def without_password(text: str) -> str:
    """Without the logins of addresses, and without the values of this process's secret variables."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and _SECRET_NAME.search(name):
            text = text.replace(value, f"${name}")
    return _LOGIN.sub("", text)


def cause_of(error: BaseException | None) -> str:
    """One line of another library's error, fit to be shown."""
    return without_password(str(error)).strip().partition("\n")[0][:300]
