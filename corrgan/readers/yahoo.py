"""Adjusted closes from Yahoo Finance, one ticker at a time, through a cache."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from platformdirs import user_cache_path
from tqdm import tqdm

from corrgan.atomic import atomic_write
from corrgan.errors import InputError, notify_about
from corrgan.readers.dates import point_in_time, shown
from corrgan.readers.tickers import Tickers, ticker_list


class _UnknownTickerError(Exception):
    pass


def download_prices(
    tickers: Tickers,
    *,
    start: Any = None,
    end: Any = None,
    cache: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Daily adjusted closes by local date, from `start` to `end` inclusive and at most yesterday.

    `tickers` is a list, a string of them, or the path of a file of them. Either every ticker
    arrives or this raises. Each one's whole history is cached, so later calls work offline.
    """
    today = pd.Timestamp.now().normalize()
    dates = pd.DatetimeIndex([today])
    first = None if start is None else point_in_time("start", start, dates)
    last = today if end is None else point_in_time("end", end, dates, closing=True)
    folder = user_cache_path("corrgan") / "yahoo" if cache is None else Path(cache).expanduser()
    histories = _histories(ticker_list(tickers), folder, min(last.ceil("D"), today), today)
    prices = pd.concat(histories, axis=1, sort=True).loc[first:last].rename_axis("date")
    if len(empty := prices.columns[prices.isna().all()]):
        raise InputError(
            f"Yahoo has no prices between start and end for {', '.join(empty)}; "
            "widen the dates or remove those tickers"
        )
    return prices


def _histories(
    tickers: list[str], folder: Path, until: pd.Timestamp, today: pd.Timestamp
) -> dict[str, pd.Series]:
    histories: dict[str, pd.Series] = {}
    unknown, dated = [], []
    stop: InputError | None = None
    for ticker in tqdm(tickers, desc="Yahoo", unit="ticker", leave=False):
        file = folder / f"{quote(ticker, safe='')}.json"
        fetched, prices = _cached(file)
        if fetched < until and stop is None:
            try:
                fetched, prices = today, _fetch(ticker, today)
                _store(file, fetched, prices)
            except _UnknownTickerError:
                unknown.append(ticker)
                continue
            except InputError as error:
                stop = error
        # "Up to now" can be an earlier now, but a stated end must be covered.
        if prices is None or fetched < until < today:
            raise InputError(
                f"{stop} (at {ticker}, with {len(histories)} of {len(tickers)} tickers in the "
                "cache); run again later, and the download carries on from there"
            )
        if fetched < until:
            dated.append(f"{ticker} ({shown(fetched)})")
        histories[ticker] = prices
    if unknown:
        raise InputError(
            f"Yahoo has no prices for {', '.join(unknown)}: misspelled or delisted; "
            "correct or remove those tickers, and the others will come from the cache"
        )
    notify_about(f"{stop}, so these prices are only as recent as their last download", dated)
    return histories


def _fetch(ticker: str, today: pd.Timestamp) -> pd.Series:
    """The whole history: each dividend changes every adjusted close, so parts cannot be joined."""
    import yfinance
    from curl_cffi.requests.exceptions import HTTPError
    from yfinance.exceptions import YFRateLimitError, YFTickerMissingError

    try:
        with _raising(yfinance.config.debug):
            closes = yfinance.Ticker(ticker).history(period="max", auto_adjust=True)["Close"]
    # yfinance raises HTTPError only from its second look for a ticker that has no chart.
    except (YFTickerMissingError, HTTPError) as error:
        raise _UnknownTickerError from error
    except YFRateLimitError as error:
        raise InputError("Yahoo's rate limit stopped the download") from error
    except Exception as error:
        # curl's errors are all OSErrors, even the one for a reply that is not JSON.
        if isinstance(error, OSError) and not isinstance(error, ValueError):
            raise InputError("there is no network connection to Yahoo") from error
        raise InputError(f"Yahoo sent a reply that yfinance cannot read ({error})") from error
    if closes.isna().all():
        raise _UnknownTickerError
    closes.index = closes.index.tz_localize(None).normalize()
    # Today's price is not a close yet.
    return closes[(closes.index < today) & ~closes.index.duplicated(keep="last")].dropna()


@contextmanager
def _raising(settings: Any) -> Iterator[None]:
    """yfinance logs failures and returns nothing, unless this process-wide switch is off."""
    hidden, settings.hide_exceptions = settings.hide_exceptions, False
    try:
        yield
    finally:
        settings.hide_exceptions = hidden


def _store(file: Path, fetched: pd.Timestamp, prices: pd.Series) -> None:
    closes = dict(zip(prices.index.strftime("%Y-%m-%d"), prices, strict=True))
    with atomic_write(file) as out:
        out.write(json.dumps({"fetched": shown(fetched), "closes": closes}).encode())


def _cached(file: Path) -> tuple[pd.Timestamp, pd.Series | None]:
    try:
        stored = json.loads(file.read_bytes())
        closes = pd.Series(stored["closes"], dtype=float)
        return pd.Timestamp(stored["fetched"]), closes.set_axis(pd.to_datetime(closes.index))
    except (FileNotFoundError, ValueError, LookupError, TypeError):  # damaged is as good as absent
        return pd.Timestamp.min, None
