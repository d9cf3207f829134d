"""python.stream: a generator's items, as the page asks for them."""

import pytest

from tests.apps import worker_site

pytestmark = pytest.mark.usually_in("chromium")

server, js = worker_site.server, worker_site.js

KINDS = pytest.mark.parametrize("name", ["each", "each_async"])


@KINDS
def test_items_are_made_as_they_are_asked_for(js, name):
    found = js(
        """const seen = [];
        for await (const { data } of python.stream(args[0], [painted("#0a0000"), 3])) {
          await sleep(20);
          seen.push([data[0], await python.call("taken_notes")]);
        }
        return [seen, await python.call("taken_notes")];""",
        name,
    )
    assert found == [[[10, [0]], [11, [1]], [12, [2]]], ["closed"]]


@KINDS
def test_arguments_are_taken_at_the_call_and_no_item_is_made_before_the_loop(js, name):
    found = js(
        """const canvas = painted("black");
        const streams = ["#010000", "#020000", "#030000"].map((colour) =>
          python.stream(args[0], [painted(colour, canvas), 1]));
        painted("black", canvas);
        const early = await python.call("taken_notes"), seen = [];
        for (const stream of streams.reverse()) for await (const { data } of stream) seen.push(data[0]);
        await python.call("taken_notes");
        return [early, seen];""",
        name,
    )
    assert found == [[], [3, 2, 1]]


def test_a_stream_that_is_never_read_lets_its_arguments_go(js, browser_name):
    ways = ["return", "abort", *["drop"] * (browser_name == "chromium")]  # only it has gc()
    found = js(
        """const found = [];
        for (const how of args[0]) {
          const stop = new AbortController();
          let stream = python.stream("keep_and_count", [painted("red")], stop);
          const before = await python.call("is_kept");
          if (how === "return") await stream.return();
          if (how === "abort") stop.abort();
          stream = null;
          while (await python.call("is_kept")) await sleep(20).then(() => globalThis.gc?.());
          found.push(before);
        }
        return found;""",
        ways,
    )
    assert found == [True] * len(ways)


@KINDS
def test_leaving_the_loop_or_the_signal_closes_the_generator(js, name):
    found = js(
        """const found = [];
        for (const how of ["break", "throw", "abort", "abort and break"]) {
          const stop = new AbortController();
          const loop = async () => {
            for await (const _ of python.stream(args[0], [painted("red"), 200], stop)) {
              if (how === "throw") throw new RangeError();
              if (how.includes("abort")) stop.abort();
              if (how.includes("break")) break;
            }
          };
          const { name = null } = await failure(loop());
          found.push([name, await takeUntil("closed", () => python.call("taken_notes"))]);
        }
        return found;""",
        name,
    )
    assert found == [[error, [0, "closed"]] for error in (None, "RangeError", "AbortError", None)]


@pytest.mark.parametrize("name", ["counting_for_a_minute", "stubborn"])
def test_the_signal_ends_a_plain_loop_over_progress_and_a_generator_that_ignores_it(js, name):
    found = js(
        """const stop = new AbortController(), items = python.stream(args[0], [], stop);
        await items.next();
        let hasEnded = false;
        const next = failure(items.next()).finally(() => (hasEnded = true));
        await sleep(600);
        const endedEarly = hasEnded;
        stop.abort();
        const notes = await takeUntil("closed", () => python.call("taken_notes"));
        return [crossOriginIsolated, endedEarly, (await next).name, notes];""",
        name,
    )
    assert found == [False, False, "AbortError", ["closed"]]


def test_errors_come_after_the_items_before_them(js):
    found = js(
        """const read = async (name, ...given) => {
          const items = [];
          const loop = async () => { for await (const item of python.stream(name, given)) items.push(item); };
          return [items, (await failure(loop())).message, await python.call("taken_notes")];
        };
        const called = await failure(python.call("spoilt", ["raise"]));
        return [await read("spoilt", "raise"), await read("spoilt", "set"), await read("spoilt", "js"),
          await read("taken_notes"), called.message];"""
    )
    raised, odd, unclonable, plain, called = found
    assert raised == [[1], "on purpose", ["closed"]]
    for items, message, notes in (odd, unclonable):
        assert (items, "cannot be sent" in message, notes) == ([1], True, ["closed"])
    assert "stream takes a generator" in plain[1]
    assert "python.stream" in called


def test_streams_run_side_by_side_and_end_with_their_worker(js):
    found = js(
        """const own = await PythonWorker.start({ script: "app.py" });
        const [a, b] = ["#010000", "#640000"].map((colour) => own.stream("each", [painted(colour), 9]));
        const steps = await Promise.all([a.next(), b.next(), a.next(), b.next()]);
        own.terminate();
        return [steps.map(({ value }) => value.data[0]), (await failure(a.next())).message, await b.return()];"""
    )
    assert found[:2] == [[1, 100, 2, 101], "the Python worker was terminated"]
    assert found[2]["done"]
