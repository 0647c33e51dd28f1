"""Adjusted closes from Yahoo Finance, one ticker at a time, through a cache."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd
from platformdirs import user_cache_path
from tqdm import tqdm

from corrgan.atomic import atomic_write
from corrgan.errors import InputError, about, notify_about
from corrgan.io.dates import point_in_time, shown
from corrgan.io.grid import Grid
from corrgan.io.opening import require_path

Tickers = str | os.PathLike[str] | Iterable[str]

_CHART = "https://query2.finance.yahoo.com/v8/finance/chart/"
_TICKER = re.compile(r"[A-Z0-9^][A-Z0-9.^=&_-]{0,23}")
_PROSE = re.compile(r"^[A-Z][a-z]+$|^\d*\.\d+$")  # a name or a weight
_HEADINGS = ("ticker", "tickers", "symbol", "symbols")
_RESERVED = re.compile(r"^(?=(CON|PRN|AUX|NUL|COM\d|LPT\d)(\.|$))")  # names of devices, on Windows


class _History(NamedTuple):
    """The closes before `fetched`, a date at the exchange, which lies in the time `zone`."""

    closes: pd.Series
    fetched: pd.Timestamp
    zone: str | None

    def lacks(self, last: pd.Timestamp | None) -> bool:
        return self.fetched < _today(self.zone) and (last is None or self.fetched <= last)


class _UnknownTickerError(Exception):
    pass


def download_prices(
    tickers: Tickers,
    *,
    start: Any = None,
    end: Any = None,
    cache: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Daily adjusted closes by local date, from `start` to `end` inclusive, and never today's.

    `tickers` is a list, a string of them, or the path of a file of them. Either every ticker
    arrives or this raises. Each one's whole history is cached, so later calls work offline.
    The cache is in your user's cache folder, or in `cache`.
    """
    dates = pd.DatetimeIndex([])
    first = None if start is None else point_in_time("start", start, dates)
    last = None if end is None else point_in_time("end", end, dates, closing=True)
    folder = user_cache_path("corrgan") / "yahoo" if cache is None else require_path(cache)
    histories = _histories(ticker_list(tickers), folder, last)
    prices = pd.concat(histories, axis=1, sort=True).loc[first:last].rename_axis("date")
    if len(empty := prices.columns[prices.isna().all()]):
        raise InputError(
            f"Yahoo has no prices between start and end for {', '.join(empty)}; "
            "widen the dates or remove those tickers"
        )
    return prices


def ticker_list(tickers: Tickers) -> list[str]:
    """Upper-case tickers in the order given, each once."""
    if isinstance(tickers, str | os.PathLike):
        words = (
            _from_file(Path(tickers).expanduser()) if _is_file(tickers) else _words(str(tickers))
        )
    else:
        words = list(tickers) if isinstance(tickers, Iterable) else [tickers]
    for word in words:
        if not isinstance(word, str):
            raise InputError(
                f"the ticker {word!r} is not text: YAML reads ON as true and 0700 as a number, "
                "so put tickers in quotes"
            )
        if not _TICKER.fullmatch(word.strip().upper()):
            raise InputError(f"{word!r} is not a ticker; expected the like of AAPL or 0700.HK")
    if not words:
        raise InputError("there are no tickers; give a list, or a file with one to a line")
    return list(dict.fromkeys(word.strip().upper() for word in words))


def _is_file(name: str | os.PathLike[str]) -> bool:
    # By its spelling, so that a mistyped path is never sent to Yahoo as a ticker.
    return not isinstance(name, str) or bool(re.search(r"[/\\]|\.(txt|csv|tsv|xlsx)$", name, re.I))


def _from_file(path: Path) -> list[str]:
    """The column headed ticker or symbol; without one, every word."""
    with about(str(path), notices=False):
        grid = Grid(path)
    rows = [row for row in map(grid.row, range(len(grid))) if not row[0].startswith("#")]
    for n, row in enumerate(rows):
        for j in (j for j, name in enumerate(row) if name.lower() in _HEADINGS):
            return [below[j] for below in rows[n + 1 :] if any(below[j : j + 1])]
    lines = [words for row in rows if (words := _words(" ".join(row).partition("#")[0]))]
    for n, words in enumerate(lines):
        title = (
            not n
            and lines[2:]
            and (words[1:] or _PROSE.search(words[0]))
            and max(map(len, lines[1:])) == 1
        )
        if title or (words[1:] and any(map(_PROSE.search, words))):
            raise InputError(
                f"{path}: the line {' '.join(words)[:60]!r} may hold more than tickers; put # "
                "before a title or a note, or head the column of tickers with the word ticker"
            )
    return [word for words in lines for word in words]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;\[\]'\"]+", text)


def _histories(tickers: list[str], folder: Path, last: pd.Timestamp | None) -> dict[str, pd.Series]:
    histories: dict[str, pd.Series] = {}
    unknown, dated = [], []
    stop: InputError | None = None
    for ticker in tqdm(tickers, desc="Yahoo", unit="ticker", leave=False):
        file = folder / f"{_RESERVED.sub('_', quote(ticker, safe=''))}.json"
        history = _cached(file)
        if (history is None or history.lacks(last)) and stop is None:
            try:
                _store(file, history := _fetch(ticker))
            except _UnknownTickerError:
                unknown.append(ticker)
                continue
            except InputError as error:
                stop = error
        # "Up to now" can be an earlier now, but a stated end in the past must be covered.
        if history is None or (last and history.lacks(last) and last < _today(history.zone)):
            raise InputError(
                f"{stop} (at {ticker}, with {len(histories)} of {len(tickers)} tickers in the "
                "cache); run again later, and the download carries on from there"
            )
        if history.lacks(last):
            dated.append(f"{ticker} ({shown(history.fetched)})")
        histories[ticker] = history.closes
    if unknown:
        raise InputError(
            f"Yahoo has no prices for {', '.join(unknown)}: misspelled or delisted; "
            "correct or remove those tickers, and the others will come from the cache"
        )
    notify_about(f"{stop}, so these prices are only as recent as their last download", dated)
    return histories


def _fetch(ticker: str) -> _History:
    """The whole history: each dividend changes every adjusted close, so parts cannot be joined."""
    import yfinance
    from curl_cffi.requests.exceptions import HTTPError
    from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

    try:
        with _raising(yfinance.config.debug):
            try:
                closes = yfinance.Ticker(ticker).history(period="max", auto_adjust=True)["Close"]
            except (YFTickerMissingError, HTTPError) as error:
                raise _cause(ticker) from error
    except (_UnknownTickerError, InputError):
        raise
    except YFRateLimitError as error:
        raise InputError("Yahoo's rate limit stopped the download") from error
    except Exception as error:
        # curl's errors are all OSErrors, even the one for a reply that is not JSON.
        if isinstance(error, OSError) and not isinstance(error, ValueError):
            raise InputError("there is no network connection to Yahoo") from error
        raise InputError(f"Yahoo sent a reply that yfinance cannot read ({error})") from error
    if closes.isna().all():
        raise _UnknownTickerError
    zone = str(closes.index.tz)
    closes.index, today = closes.index.tz_localize(None).normalize(), _today(zone)
    # Today's price is not a close yet.
    closed = (closes.index < today) & ~closes.index.duplicated(keep="last")
    return _History(closes[closed].dropna(), today, zone)


def _cause(ticker: str) -> Exception:
    """yfinance calls a ticker missing after any error of the server, often without its reason."""
    from yfinance.data import YfData

    reply = YfData().get(_CHART + ticker, params={"range": "max", "interval": "3mo"})
    chart = reply.json().get("chart") or {}
    error, result = chart.get("error") or {}, chart.get("result")
    if error.get("code") == "Not Found" or (result and "timestamp" not in result[0]):
        return _UnknownTickerError()
    reason = error.get("description") or f"status {reply.status_code}"
    return InputError(f"Yahoo's server failed to answer ({reason})")


def _today(zone: str | None) -> pd.Timestamp:
    return pd.Timestamp.now(zone).tz_localize(None).normalize()


@contextmanager
def _raising(settings: Any) -> Iterator[None]:
    """yfinance logs failures and returns nothing, unless this process-wide switch is off."""
    hidden, settings.hide_exceptions = settings.hide_exceptions, False
    try:
        yield
    finally:
        settings.hide_exceptions = hidden


def _store(file: Path, history: _History) -> None:
    closes = dict(zip(history.closes.index.strftime("%Y-%m-%d"), history.closes, strict=True))
    stored = {"fetched": shown(history.fetched), "zone": history.zone, "closes": closes}
    with atomic_write(file) as out:
        out.write(json.dumps(stored).encode())


def _cached(file: Path) -> _History | None:
    try:
        stored = json.loads(file.read_bytes())
        closes = pd.Series(stored["closes"], dtype=float)
        closes.index = pd.to_datetime(closes.index)
        return _History(closes, pd.Timestamp(stored["fetched"]), stored.get("zone"))
    except (FileNotFoundError, ValueError, LookupError, TypeError):  # damaged is as good as absent
        return None
