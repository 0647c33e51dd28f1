"""yfinance's own parser on replies made here: its HTTP session never opens a connection."""

import json
from types import SimpleNamespace
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import yfinance
from curl_cffi import requests
from numpy.testing import assert_allclose

import corrgan as cg
from corrgan.data.configured import load_split
from corrgan.io.yahoo import ticker_list

AWKWARD = ["ON", "NO", "NA", "0700.HK", "7203", "^GSPC"]


def chart(ticker, closes):
    zone = "Asia/Hong_Kong" if ticker == "BBB" else "America/New_York"
    opens = (closes.index + pd.Timedelta(hours=7)).tz_localize(zone).as_unit("s").asi8.tolist()
    raw = [9.0] * len(closes)
    quote = {"open": raw, "high": raw, "low": raw, "close": raw, "volume": [1] * len(raw)}
    meta = {
        "currency": "USD",
        "instrumentType": "EQUITY",
        "exchangeTimezoneName": zone,
        "validRanges": ["1d", "max"],
    }
    indicators = {"quote": [quote], "adjclose": [{"adjclose": closes.tolist()}]}
    return {"result": [{"meta": meta, "timestamp": opens, "indicators": indicators}], "error": None}


@pytest.fixture
def yahoo(monkeypatch, prices, tmp_path):
    """`asked` lists the tickers requested; `trouble` maps a ticker to a status, reply or error."""
    server = SimpleNamespace(asked=[], trouble={})

    def request(session, method, url, **_):
        reply = requests.Response()
        reply.url, reply.content = url, b"crumb"
        if "/quote" in url:
            reply.status_code, reply.ok, reply.content = 401, False, b"{}"
        if "/chart/" not in url:
            return reply
        server.asked.append(ticker := unquote(url.rpartition("/")[2]))
        if isinstance(trouble := server.trouble.get(ticker), Exception):
            raise trouble
        if isinstance(trouble, dict):
            reply.status_code, reply.content = 500, json.dumps(trouble).encode()
        elif trouble:
            reply.status_code, reply.content = trouble, b"<html>no</html>"
        elif ticker in prices:
            reply.content = json.dumps({"chart": chart(ticker, prices[ticker])}).encode()
        else:
            unknown = {"result": None, "error": {"code": "Not Found", "description": "No data"}}
            reply.status_code, reply.content = 404, json.dumps({"chart": unknown}).encode()
        return reply

    monkeypatch.setattr(requests.Session, "request", request)
    yfinance.set_tz_cache_location(str(tmp_path / "yfinance"))
    yfinance.data.YfData.cache_get.cache_clear()
    return server


def offline(yahoo):
    yahoo.trouble = dict.fromkeys(
        ["AAA", "BBB", "CCC"], requests.exceptions.ConnectionError("down")
    )


def test_adjusted_closes_arrive_by_local_date_with_the_end_included(yahoo, prices, tmp_path):
    result = cg.download_prices(
        ["bbb", "AAA"], start="2019-02-01", end="2019-06-03", cache=tmp_path
    )
    expected = prices.loc["2019-02-01":"2019-06-03", ["BBB", "AAA"]]
    assert (list(result.index), list(result)) == (list(expected.index), ["BBB", "AAA"])
    assert_allclose(result, expected)
    assert yfinance.config.debug.hide_exceptions


def test_a_second_run_trains_from_the_cache_alone(yahoo, returns, tmp_path):
    first = load_split(tickers="AAA,BBB,CCC", cache=tmp_path, window="whole")
    assert_allclose(first.training.every()[0][0], returns.iloc[:, :3].corr(), atol=1e-12)
    yahoo.asked.clear()
    assert load_split(tickers="AAA,BBB,CCC", cache=tmp_path).description == first.description
    assert yahoo.asked == []


def test_an_older_cache_serves_offline_but_never_for_a_later_end(yahoo, tmp_path):
    cg.download_prices("AAA", cache=tmp_path)
    stored = json.loads((tmp_path / "AAA.json").read_text())
    (tmp_path / "AAA.json").write_text(json.dumps(stored | {"fetched": "2020-03-01"}))
    offline(yahoo)
    with pytest.warns(cg.Notice, match=r"no network.*AAA \(2020-03-01\)"):
        assert len(cg.download_prices("AAA", cache=tmp_path)) == 300
    assert len(cg.download_prices("AAA", end="2020-02-29", cache=tmp_path)) == 300
    with pytest.raises(cg.InputError, match="no network"):
        cg.download_prices("AAA", end="2020-03-01", cache=tmp_path)


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (429, "rate limit"),
        (500, "cannot read"),
        ({"chart": {"result": None, "error": {"code": "500", "description": "Busy"}}}, "Busy"),
        ({"finance": {"result": None, "error": {"code": "Unauthorized"}}}, "server failed"),
        (requests.exceptions.DNSError("down"), "no network"),
    ],
)
def test_trouble_stops_the_download_and_the_next_run_carries_on(trouble, cause, yahoo, tmp_path):
    yahoo.trouble["BBB"] = trouble
    with pytest.raises(cg.InputError, match=f"{cause}.*at BBB, with 1 of 3"):
        cg.download_prices("AAA BBB CCC", cache=tmp_path)
    assert "CCC" not in yahoo.asked
    yahoo.trouble, yahoo.asked = {}, []
    yfinance.data.YfData.cache_get.cache_clear()
    assert cg.download_prices("AAA BBB CCC", cache=tmp_path).shape == (300, 3)
    assert "AAA" not in yahoo.asked


def test_a_server_error_is_no_delisting_for_a_ticker_seen_before(yahoo, tmp_path):
    cg.download_prices("AAA", cache=tmp_path / "first")
    yfinance.data.YfData.cache_get.cache_clear()
    yahoo.trouble["AAA"] = {"chart": {"result": None, "error": {"description": "Busy"}}}
    with pytest.raises(cg.InputError, match=r"server failed to answer \(Busy"):
        cg.download_prices("AAA", cache=tmp_path)


def test_today_is_the_exchange_s_date(yahoo, prices, tmp_path, monkeypatch):
    """Tuesday has begun for the user and in Hong Kong, and New York still trades."""
    now = pd.Timestamp("2020-02-25 03:00", tz="Asia/Hong_Kong")
    monkeypatch.setattr(pd.Timestamp, "now", lambda tz=None: now.tz_convert(tz or now.tz))
    result = cg.download_prices("AAA BBB", cache=tmp_path)
    assert result.apply(pd.Series.last_valid_index).dt.day.tolist() == [21, 24]
    yahoo.asked.clear()
    cg.download_prices("AAA BBB", end="2020-02-24", cache=tmp_path)
    assert yahoo.asked == []
    now += pd.Timedelta(days=1)
    result = cg.download_prices("AAA", end="2020-02-24", cache=tmp_path)
    assert result.AAA.iloc[-1] == prices.AAA["2020-02-24"]


def test_every_unknown_ticker_is_named(yahoo, tmp_path):
    with pytest.raises(cg.InputError, match="no prices for XXX, YYY"):
        cg.download_prices("XXX AAA YYY", cache=tmp_path)


def test_a_damaged_cache_is_downloaded_again(yahoo, tmp_path):
    (tmp_path / "AAA.json").write_text('{"fetched": "2099-01-01", "clo')
    assert np.isfinite(cg.download_prices("AAA", cache=tmp_path)).sum().item() == 300


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(AWKWARD),
        "\ufeff# mine\r\n" + ", ".join(AWKWARD).lower(),
        "My list\n\nName;Symbol\n" + "\n".join(f"Some Co;{ticker}" for ticker in AWKWARD),
    ],
)
def test_tickers_in_a_file_stay_text(text, saved):
    assert ticker_list(str(saved(text, "tickers.txt"))) == AWKWARD


@pytest.mark.parametrize(
    "text", ["MY LIST\nON\nGE", "Tech stocks\n\nON\nGE", "ON,Onsemi\nGE,General Electric", "ON,0.5"]
)
def test_other_words_among_bare_tickers_are_not_downloaded(text, saved):
    with pytest.raises(cg.InputError, match="may hold more than tickers"):
        ticker_list(saved(text))


@pytest.mark.parametrize(
    ("tickers", "cause"),
    [([True, "AAPL"], "quotes"), ([448], "quotes"), ("", "no tickers"), (["../x"], "not a ticker")],
)
def test_what_is_no_ticker_is_refused(tickers, cause):
    with pytest.raises(cg.InputError, match=cause):
        ticker_list(tickers)


def test_a_mistyped_ticker_file_is_not_sent_as_a_ticker(yahoo, tmp_path):
    with pytest.raises(FileNotFoundError):
        cg.download_prices("my_tickers.txt", cache=tmp_path)
    assert yahoo.asked == []


def test_the_command_trains_on_awkward_tickers(yahoo, prices, command, tmp_path):
    prices.columns = tickers = ["ON", "NA", "0700.HK", "^GSPC"]
    data = "data=yahoo", f"data.tickers={','.join(tickers)}", f"data.cache={tmp_path}"
    result = command("train", *data, "trainer.max_steps=1", f"out={tmp_path / 'run'}")
    assert result.code == 0
    assert cg.load(tmp_path / "run" / "model.safetensors").labels == tickers


def test_the_cache_is_a_folder_and_not_a_switch(yahoo):
    with pytest.raises(cg.InputError, match="not True"):
        cg.download_prices("AAA", cache=True)
    assert not yahoo.asked


def test_no_cache_file_has_a_name_that_windows_reserves(yahoo, prices, tmp_path):
    prices["CON.DE"] = prices["PRN"] = prices["CONY"] = prices["AAA"]
    cg.download_prices("CON.DE,PRN,CONY", cache=tmp_path / "cache")
    stems = {file.name.partition(".")[0] for file in (tmp_path / "cache").iterdir()}
    assert stems == {"_CON", "_PRN", "CONY"}
