"""Taking credentials out of addresses, so that none is printed or saved."""

import re


def split_urls(text: str) -> list[str]:
    """The nodes of `http://a:9200,http://b:9200`. A password may hold a comma too."""
    return re.split(r",\s*(?=https?://)", text.strip())


def split_credentials(url: str) -> tuple[str, str]:
    """The URL without `user:password@`, and that part. People leave `/`, `#` and `@` unescaped."""
    scheme = re.match(r"(\w+://)?", url)
    start = scheme.end() if scheme else 0
    credentials, _, rest = url[start:].rpartition("@")
    return url[:start] + rest, credentials


def public_address(text: str) -> str:
    """What may be shown of an `--engine` value."""
    return ",".join(split_credentials(url)[0].partition("?")[0] for url in split_urls(text))
