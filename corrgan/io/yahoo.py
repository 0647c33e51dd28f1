"""Adjusted closes from Yahoo Finance, one ticker at a time, through a cache."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd
from platformdirs import user_cache_path
from tqdm import tqdm

from corrgan.atomic import atomic_write
from corrgan.errors import InputError, notify_about
from corrgan.io.dates import point_in_time, shown
from corrgan.io.opening import require_path
from corrgan.io.tickers import Tickers, ticker_list

_CHART = "https://query2.finance.yahoo.com/v8/finance/chart/"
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
