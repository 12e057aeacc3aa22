"""lapse serve, through real sockets on loopback."""

import http.client
import json
import math
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import urllib.parse

import pytest

from harness import SOURCE, read_line, wait_until

DURATION = "lapse_span_duration_seconds"
BOUNDS_NS = [step * 10 ** power for power in range(2, 12) for step in (1, 2, 5)]
LABEL = r'(\w+)="((?:[^"\\\n]|\\["\\n])*)"'
ODD_NAMES = {  # as recorded: as Prometheus stores it
    b'say "hi", {a="b"} 1': 'say "hi", {a="b"} 1',
    b"back\\slash\\": "back\\slash\\",
    b"two\nlines": "two\nlines",
    b"two\\nlines": "two\\nlines",
    "größe 時間 %s".encode(): "größe 時間 %s",
    b"\xff": "\\xff",
    b"\xfe": "\\xfe",
    b"\\xff": "\\x5cxff",
    b"\\x5cxff": "\\x5cx5cxff",
    b"cut \xe6\x99": "cut \\xe6\\x99",
    b"\xed\xa0\x80": "\\xed\\xa0\\x80",
    b"\x1b[2J\r\xc2\x9b": "\\x1b[2J\\x0d\\xc2\\x9b",
}


class Metrics:
    """One scrape. Reading it checks what must hold of every scrape."""

    def __init__(self, body):
        self.text, self.samples = body.decode(), []
        for line in self.text.split("\n")[:-1]:
            if not line.startswith("#"):
                name, labels, value = re.fullmatch(r"(\w+)(?:\{(.*)\})? (\S+)", line).groups("")
                assert re.fullmatch(f"({LABEL}(,|$))*", labels)
                pairs = {key: json.loads(f'"{text}"') for key, text in re.findall(LABEL, labels)}
                self.samples.append((name, pairs, float(value)))
        self.series = {(name, frozenset(labels.items())): value for name, labels, value in self.samples}
        assert len(self.series) == len(self.samples)
        for labels, count in self.all(DURATION + "_count"):
            assert self.series[DURATION + "_bucket", frozenset({**labels, "le": "+Inf"}.items())] == count

    def all(self, metric, **wanted):
        return [(labels, value) for name, labels, value in self.samples
                if name == metric and wanted.items() <= labels.items()]

    def one(self, metric, **wanted):
        ((_, value),) = self.all(metric, **wanted)
        return value

    def values_of(self, label, metric=DURATION + "_count", **wanted):
        return sorted(labels[label] for labels, _ in self.all(metric, **wanted))

    def buckets(self, **wanted):
        return {labels["le"]: value for labels, value in self.all(DURATION + "_bucket", **wanted)}


def request(address, path, method="GET", **options):
    connection = http.client.HTTPConnection(*address, timeout=60)  # which knows nothing of proxies
    try:
        connection.request(method, path, **options)
        response = connection.getresponse()
        response.body = response.read()
        return response
    finally:
        connection.close()


def spawn(lab, *command, env=None):
    process = subprocess.Popen(command, cwd=lab.folder, env={**lab.env, **(env or {})}, start_new_session=True,
                               stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
    lab.started.append(process)
    return process


class Server:
    def __init__(self, lab, arguments, env):
        self.lab, self.process = lab, spawn(lab, lab.lapse, "serve", *arguments, env=env)
        self.url = read_line(self.process)
        parts = urllib.parse.urlsplit(self.url.strip())
        self.address = parts.hostname, parts.port

    def request(self, path="/metrics", method="GET", **options):
        return request(self.address, path, method, **options)

    def status_for(self, host):
        return self.request(headers={"Host": host}).status

    def scrape(self):
        response = self.request()
        assert response.status == 200
        return Metrics(response.body)

    def connect(self):
        return socket.create_connection(self.address, timeout=60)

    def send(self, text):
        """Gives the status of the answer."""
        with self.connect() as connection, connection.makefile("rb") as answer:
            connection.sendall(text.encode())
            return int(answer.readline().split()[1])

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        assert self.lab.finish(self.process) == ("", "")


@pytest.fixture(autouse=True)
def need_server(lab):
    if not list(lab.build.glob("lib*/**/lapse-serve")):
        pytest.skip("lapse was built without libmicrohttpd")


@pytest.fixture
def serve(lab):
    """Starts servers, each of which must end well and silently."""
    servers = []

    def start(*arguments, place=("--port", "0"), env=None):
        servers.append(Server(lab, [*place, *arguments], env))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.returncode is None:
            server.stop()


def start(lab, *scenario):
    return lab.start(*lab.alone(lab.scenario, *scenario))


def go_on(process):
    process.stdin.write(b"\n")
    assert read_line(process).startswith("ready")


def tool(name):
    found = shutil.which(name) or shutil.which(name, path=SOURCE / "build/tools/usr/bin")
    if not found:
        pytest.skip(f"{name} is neither on PATH nor in build/tools, where scripts/test unpacks it")
    return found


def test_every_figure_is_served_in_base_units(lab, serve):
    program = start(lab, "served_radio")
    metrics = serve().scrape()
    process = {"program": "scenario", "pid": str(program.program)}
    slot = {**process, "name": "slot", "kind": "compute"}
    assert metrics.all(DURATION + "_count", name="slot") == [(slot, 100)]
    assert metrics.all(DURATION + "_sum", name="slot") == [(slot, 0.0312)]
    assert metrics.all("lapse_span_self_seconds_total", name="slot") == [(slot, 0.0312)]
    assert metrics.all("lapse_span_max_seconds", name="slot") == [(slot, 0.0007)]
    assert metrics.all("lapse_span_deadline_seconds") == [(slot, 0.0005)]
    assert metrics.all("lapse_span_missed_deadlines_total") == [(slot, 3)]
    assert metrics.all("lapse_span_work_total") == [({**slot, "unit": "bits"}, 1000)]
    assert [metrics.buckets(name="slot")[bound] for bound in ("0.0002", "0.0005", "0.001")] == [0, 97, 100]
    assert metrics.all("lapse_marks_total") == [({**process, "name": "handover"}, 2)]
    assert metrics.all("lapse_value") == [({**process, "name": "queue", "unit": "packets"}, 0.1)]
    assert (metrics.one("lapse_value_min"), metrics.one("lapse_value_max")) == (-2.5, 7)
    assert metrics.all("lapse_dropped_total") == [(process, 1)]
    assert metrics.all("lapse_process_damaged") == [(process, 0)]
    lab.finish(program)
    assert metrics.one("lapse_process_start_time_seconds") == pytest.approx(lab.report()["start_unix_ns"] / 1e9, abs=1)


def test_an_engines_steps_tokens_and_operators_are_served_without_its_warm_up(lab, serve):
    def by_step(metric, **wanted):
        return {labels["step"]: value for labels, value in metrics.all(f"lapse_llm_{metric}", **wanted)}

    program, server = start(lab, "served_engine"), serve()
    metrics = server.scrape()
    assert metrics.all("lapse_llm_first_token_seconds_count") == [
        ({"program": "scenario", "pid": str(program.program), "model": 'tiny "q8"'}, 1)]
    assert metrics.one("lapse_llm_between_tokens_seconds_count") == 5  # the second sequence had no first token
    assert by_step("step_seconds_count") == by_step("step_seconds_bucket", le="+Inf") == {"prefill": 1, "decode": 3}
    assert by_step("step_seconds_bucket", le="0.002") == by_step("failed_steps_total") == {"prefill": 0, "decode": 0}
    assert by_step("prompt_tokens_total") == {"prefill": 7, "decode": 0}
    assert by_step("decode_tokens_total") == {"prefill": 0, "decode": 6}
    assert by_step("step_cpu_seconds_total") == {"prefill": 0.001, "decode": 0.003}
    assert by_step("operator_seconds_total", type="MUL_MAT", backend="CPU") == {"prefill": 0.0005, "decode": 0.0015}
    assert by_step("operator_seconds_total", backend="BLAS") == {"prefill": 0.00025, "decode": 0.00075}
    assert by_step("operator_wait_seconds_total", backend="CPU") == {"prefill": 0.0004, "decode": 0.0012}
    assert by_step("operator_wait_seconds_total", backend="BLAS") == {}
    go_on(program)
    metrics = server.scrape()
    assert [by_step(metric)["decode"] for metric in ("decode_tokens_total", "failed_steps_total")] == [8, 1]
    lab.finish(program)
    (model,) = lab.report()["inference"]
    assert by_step("step_seconds_sum") == {kind: model[kind]["total_ns"] / 1e9 for kind in ("prefill", "decode")}
    for latency in "first_token", "between_tokens":
        assert metrics.one(f"lapse_llm_{latency}_seconds_sum") == model[latency]["total_ns"] / 1e9


def test_an_open_span_is_in_no_counter(lab, serve):
    start(lab, "served_radio")
    metrics = serve().scrape()
    assert (metrics.one("lapse_span_open", name="main"), metrics.one("lapse_span_open", name="slot")) == (1, 0)
    assert metrics.one("lapse_span_open_seconds", name="main") > 0
    for counter in DURATION + "_count", DURATION + "_sum", "lapse_span_self_seconds_total":
        assert metrics.one(counter, name="main") == 0


def test_a_recursive_span_is_one_observation_for_each_call(lab, serve):
    program = start(lab, "served_recursion")
    metrics = serve().scrape()
    lab.finish(program)
    outer, inner, leaf = (lab.report().span(path)["total_ns"] / 1e9 for path in ("walk", "walk/walk", "walk/leaf"))
    assert metrics.one(DURATION + "_count", name="walk") == 3
    assert metrics.one(DURATION + "_sum", name="walk") == pytest.approx(outer + inner, rel=0.01, abs=1e-8)
    assert metrics.one("lapse_span_self_seconds_total", name="walk") == pytest.approx(outer - leaf, rel=0.01, abs=1e-8)


def test_a_span_further_than_the_stated_error_from_a_bound_is_on_its_true_side(lab, serve):
    durations = [0, 10 ** 13] + [ns for bound in BOUNDS_NS for ns in (int(bound * 0.984), math.ceil(bound * 1.016))]
    start(lab, "served_durations", *map(str, durations))
    expected = {f"{bound / 1e9:g}": sum(ns <= bound for ns in durations) for bound in BOUNDS_NS}
    assert serve().scrape().buckets() == {**expected, "+Inf": len(durations)}


@pytest.mark.parametrize("bound", [500_000, 1_000_000, 2_000_000])
def test_the_shortest_and_longest_spans_are_placed_exactly(lab, serve, bound):
    meets, misses = start(lab, "served_durations", "1", str(bound)), start(lab, "served_durations", str(bound + 1))
    metrics = serve().scrape()
    assert metrics.buckets(pid=str(meets.program))[f"{bound / 1e9:g}"] == 2
    assert metrics.buckets(pid=str(misses.program))[f"{bound / 1e9:g}"] == 0


def test_a_bucket_does_not_fall_when_a_span_beside_its_bound_changes_sides(lab, serve):
    program, server = start(lab, "served_durations", "1", "500000", "-", "900000"), serve()
    assert server.scrape().buckets()["0.0005"] == 2
    go_on(program)
    assert serve().scrape().buckets()["0.0005"] == 1  # the grid alone no longer tells
    assert [server.scrape().buckets()[bound] for bound in ("0.0005", "0.001")] == [2, 3]


def test_counters_fall_when_a_site_starts_again(lab, serve):
    program, server = start(lab, "served_successor"), serve()
    assert server.scrape().buckets(name="span")["1e-06"] == 10
    go_on(program)
    metrics = server.scrape()
    assert (metrics.buckets(name="span")["1e-06"], metrics.one(DURATION + "_sum", name="span")) == (1, 1e-6)


def test_scrapes_of_a_busy_program_are_consistent_and_no_counter_falls(lab, serve):
    program, server = start(lab, "served_busy"), serve()
    first = before = server.scrape()
    for _ in range(100):
        now = server.scrape()
        buckets = list(now.buckets(name="busy").values())
        assert buckets == sorted(buckets)
        for key, value in before.series.items():
            assert now.series[key] >= value or not key[0].endswith(("_total", "_bucket", "_sum", "_count")), key
        before = now
    wait_until(lambda: server.scrape().buckets(name="busy")["+Inf"] > first.buckets(name="busy")["+Inf"])
    lab.finish(program)


def test_programs_are_found_afresh_at_each_scrape(lab, serve):
    server = serve()
    assert server.scrape().one("lapse_serve_processes") == 0
    first, second = start(lab, "served_durations", "5"), start(lab, "served_durations", "5", "6")
    metrics = server.scrape()
    assert [metrics.one(DURATION + "_count", pid=str(each.program)) for each in (first, second)] == [1, 2]
    lab.kill(first)
    assert server.scrape().values_of("pid") == [str(second.program)]


def test_a_pid_selects_the_programs_under_it(lab, serve):
    start(lab, "served_durations", "5")
    launcher = lab.start(*lab.launched(lab.scenario, "served_durations", "5"))
    server = serve(str(launcher.pid))
    assert server.scrape().values_of("pid") == [str(launcher.program)]
    lab.finish(launcher)
    assert server.scrape().one("lapse_serve_processes") == 0


def test_a_pid_that_is_not_recording_is_refused(lab):
    assert "is not recording" in lab.run(lab.lapse, "serve", "-p", "0", str(os.getpid()), status=1).stderr


def test_a_folder_that_cannot_be_read_fails_the_scrape(lab, serve):
    (lab.shared / "file").touch()
    response = serve(env={"LAPSE_SHM_DIR": str(lab.shared / "file")}).request()
    assert response.status == 500 and b"lapse doctor" in response.body


def used_part_of_segment(lab):
    (segment,) = lab.segments()
    with segment.open("rb") as file:
        return file.read(segment.stat().st_blocks * 512)


def test_scrapes_change_nothing_in_a_program_and_leave_no_descriptor(lab, serve):
    start(lab, "served_radio")
    server = serve()
    descriptors = f"/proc/{server.process.pid}/fd"
    contents, open_at_first = used_part_of_segment(lab), len(os.listdir(descriptors))
    for _ in range(5):
        server.scrape()
    assert used_part_of_segment(lab) == contents
    wait_until(lambda: len(os.listdir(descriptors)) == open_at_first)


def test_odd_names_stay_text_and_stay_distinct(lab, serve):
    start(lab, "served_names", *ODD_NAMES)
    metrics, expected = serve().scrape(), sorted(ODD_NAMES.values())
    assert metrics.values_of("name") == metrics.values_of("category") == expected
    assert metrics.values_of("unit", "lapse_span_work_total") == metrics.values_of("unit", "lapse_value") == expected
    assert metrics.values_of("name", "lapse_marks_total") == expected


def test_sites_of_one_name_are_joined_as_in_a_report_or_told_apart(lab, serve):
    start(lab, "served_namesakes")
    metrics = serve().scrape()
    assert sorted(count for _, count in metrics.all(DURATION + "_count")) == [2, 3, 4, 5, 6]
    assert metrics.one(DURATION + "_count", kind="io") == 3
    assert metrics.one(DURATION + "_count", category="parallel_for") == 4
    assert metrics.one(DURATION + "_count", name="Grid::Grid()", symbol="_ZN4GridC2Ev") == 6
    assert metrics.values_of("unit", "lapse_value", name="level") == ["ft", "m"]


def test_processes_of_one_pid_are_told_apart(lab, serve):
    lab.skip_if_sanitized("a sanitizer needs the /proc of its own namespace")
    contained = ["unshare", "--pid", "--fork"]
    if subprocess.run([*contained, "true"], capture_output=True).returncode != 0:
        pytest.skip("this user may make no PID namespace")
    for _ in range(2):
        lab.start(*contained, *lab.alone(lab.scenario, "served_durations", "5"))
    assert ["recorder" in labels for labels, _ in serve().scrape().all(DURATION + "_count", pid="1")] == [False, True]


def test_series_past_the_limit_are_counted_and_deadlines_come_first(lab, serve):
    crowded, later = start(lab, "served_crowd", "20", "2"), start(lab, "served_crowd", "1", "2")
    whole, cut = serve().scrape(), serve("--max-series", "200").scrape()
    assert whole.one("lapse_serve_omitted_series") == 0
    assert len([name for name, _, _ in cut.samples if not name.startswith("lapse_serve_")]) <= 200
    assert len(cut.samples) + cut.one("lapse_serve_omitted_series") == len(whole.samples)
    assert cut.values_of("name", pid=str(crowded.program)) == ["00", "01", "urgent"]
    assert cut.values_of("name", pid=str(later.program)) == ["00", "urgent"]


def test_long_names_cannot_swell_the_page(lab, serve):
    start(lab, "served_crowd", "20", "4000")
    metrics = serve("--max-series", "1000").scrape()
    assert len(metrics.text) < 1000 * 600
    assert len(metrics.values_of("name")) + metrics.one("lapse_serve_omitted_series") / 37 == 21


def test_the_page_is_the_same_in_a_locale_with_a_decimal_comma(lab, serve):
    lab.skip_if_sanitized("with LOCPATH set, glibc leaks in a newlocale() call of a library under libmicrohttpd")
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("the sources of the locales are not installed")
    lab.run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", lab.folder / "de_DE")
    start(lab, "served_names", "größe")
    assert serve(env={"LOCPATH": str(lab.folder), "LC_ALL": "de_DE"}).scrape().text == serve().scrape().text


def test_promtool_has_nothing_to_say(lab, serve):
    promtool, server = tool("promtool"), serve()
    empty = server.scrape()
    for scenario in ["served_radio"], ["served_engine"], ["served_namesakes"], ["served_names", "", *ODD_NAMES]:
        start(lab, *scenario)
    for metrics in empty, server.scrape():
        checked = lab.run(promtool, "check", "metrics", input=metrics.text)
        assert checked.stdout + checked.stderr == ""


def start_prometheus(lab, program, target):
    """Gives a function that answers a query."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    job = {"job_name": "lapse", "scrape_interval": "500ms", "static_configs": [{"targets": ["%s:%d" % target]}]}
    (lab.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    process = spawn(lab, program, "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=error",
                    "--web.listen-address=%s:%d" % address)

    def query(text):
        assert process.poll() is None, process.stderr.read()
        try:
            response = request(address, "/api/v1/query?" + urllib.parse.urlencode({"query": text}))
        except ConnectionRefusedError:
            return {}
        rows = json.loads(response.body)["data"]["result"] if response.status == 200 else []
        return {row["metric"].get("name"): float(row["value"][1]) for row in rows}

    return query


def test_a_real_prometheus_sees_missed_deadlines_tails_and_odd_names(lab, serve):
    lab.skip_if_sanitized("slow, and the other tests take the same paths")
    radio = start(lab, "served_radio")
    start(lab, "served_names", *ODD_NAMES)
    query = start_prometheus(lab, tool("prometheus"), serve().address)
    wait_until(lambda: query("lapse_span_missed_deadlines_total") == {"slot": 3})
    assert sorted(query("lapse_value")) == sorted([*ODD_NAMES.values(), "queue"])
    assert 0.0005 < query(f"histogram_quantile(0.99, {DURATION}_bucket)")["slot"] <= 0.001
    go_on(radio)
    wait_until(lambda: query("lapse_span_missed_deadlines_total") == {"slot": 8})
    assert query("increase(lapse_span_missed_deadlines_total[5m]) > 0").keys() == {"slot"}
    assert 0.002 < query(f"histogram_quantile(0.99, rate({DURATION}_bucket[5m]))")["slot"] <= 0.005


def test_the_routes_are_a_front_page_and_the_metrics(serve):
    server = serve()
    assert b"/metrics" in server.request("/").body
    assert server.request("/metrics?x=1").getheader("Content-Type") == "text/plain; version=0.0.4; charset=utf-8"
    assert [server.request(path).status for path in ("/metrics/x", "/../metrics", "/%ff")] == [404] * 3


def test_only_get_and_head_are_allowed(serve):
    server = serve()
    head = server.request(method="HEAD")
    assert (head.status, int(head.getheader("Content-Length"))) == (200, len(server.request().body))
    for method in "POST", "PUT", "DELETE", "OPTIONS", "get":
        response = server.request(method=method)
        assert (response.status, response.getheader("Allow")) == (405, "GET, HEAD")


def test_only_a_local_host_header_passes(serve):
    server = serve()
    for host in "localhost", "LocalHost:8080", "127.0.0.1", "127.1.2.3:1", "[::1]:9":
        assert server.status_for(host) == 200, host
    for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test", "localhost:80@other.test", "192.0.2.1",
                 "[::1", "[::1]x", "[::]", "", "a" * 300):
        assert server.status_for(host) == 403, host
    assert server.send("GET /metrics HTTP/1.0\r\n\r\n") == 400
    assert server.send("GET /metrics HTTP/1.1\r\nHost: localhost\r\nHost: other.test\r\n\r\n") == 400


def test_further_hosts_can_be_allowed(serve):
    server = serve("--allow-host", "radio.test, Other.test,[2001:db8::1]")
    assert [server.status_for(host) for host in ("radio.test:80", "other.TEST", "[2001:db8::1]:80")] == [200] * 3
    assert [server.status_for(host) for host in ("radio", "x.radio.test")] == [403] * 2
    assert b"--allow-host" in server.request(headers={"Host": "radio"}).body


def test_large_requests_and_bodies_are_refused(serve):
    server = serve()
    request_start = "GET /metrics HTTP/1.1\r\nHost: localhost\r\n"
    assert server.send(f"{request_start}Cookie: a={'b' * 4000}\r\n\r\n") == 200
    assert server.send(f"{request_start}Padding: {'a' * 17000}\r\n\r\n") == 431
    assert server.send(f"GET /{'a' * 17000} HTTP/1.1\r\n\r\n") == 414
    assert server.send(f"{request_start}Content-Length: 1000000000\r\n\r\n") == 413
    assert server.send(f"{request_start}Transfer-Encoding: chunked\r\n\r\n") == 413


def test_a_client_past_the_limit_waits_until_idle_connections_are_closed(serve):
    server = serve("--idle-timeout", "1s")
    idle = [server.connect() for _ in range(32)]
    assert server.request().status == 200
    assert select.select(idle, [], [], 0)[0]
    for connection in idle:
        with connection:
            assert connection.recv(1) == b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_even_a_full_server_and_frees_its_port(serve, number):
    server = serve("--idle-timeout", "3600")
    server.scrape()
    idle = [server.connect() for _ in range(40)]
    server.stop(number)
    assert serve(place=["--listen", str(server.address[1])]).url == server.url
    for connection in idle:
        connection.close()


@pytest.mark.parametrize("place", ["--port 0", "--listen 0", "--listen :0", "--listen localhost -p0"])
def test_the_address_is_loopback_unless_another_is_given(serve, place):
    server = serve(place=place.split())
    assert re.fullmatch(r"http://127\.0\.0\.1:[1-9]\d*/\n", server.url)
    # A server on every address would hold this one too.
    socket.create_server(("127.0.0.2", server.address[1])).close()


def test_it_listens_on_ipv6(serve):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this system has no IPv6 loopback")
    server = serve(place=["--listen", "[::1]:0"])
    assert server.url.startswith("http://[::1]:")
    assert server.request().status == 200


def test_a_port_in_use_is_named_with_the_cure(lab, serve):
    port = serve().address[1]
    said = lab.run(lab.lapse, "serve", "--port", str(port), status=1).stderr
    assert f"cannot listen on 127.0.0.1:{port}: Address already in use" in said and "--port" in said


def test_an_address_beyond_loopback_brings_a_warning(lab, serve):
    taken = serve().address[1]  # so that this one never listens
    said = lab.run(lab.lapse, "serve", "--listen", f"0.0.0.0:{taken}", status=1).stderr
    assert "warning: 0.0.0.0 is not loopback" in said


@pytest.mark.parametrize("typed, said", [
    ("--port 65536", "from 0 to 65535"),
    ("--port -1", "from 0 to 65535"),
    ("--listen ::1:80", "[::1]:9000"),
    ("--listen 127.0.0.1:http", "[::1]:9000"),
    ("--listen 0 --port 0", "both give a port"),
    ("-p0 --allow-host radio.test:80", "no port or wildcard"),
    ("-p0 --allow-host *", "no port or wildcard"),
    ("-p0 --max-series 0", "whole number"),
    ("-p0 --idle-timeout 0", "from a second to a day"),
    ("-p0 solver", "the process id is 'solver'"),
    ("-p0 1 2", "one process id"),
])
def test_a_mistake_in_the_options_is_explained(lab, typed, said):
    assert said in lab.run(lab.lapse, "serve", *typed.split(), status=2).stderr


def test_the_help_has_examples(lab):
    assert "\nExamples:\n  lapse serve\n" in lab.run(lab.lapse, "serve", "--help").stdout


def test_the_manual_lists_every_metric(serve):
    manual = (SOURCE / "docs/serve.md").read_text()
    assert [name for name in re.findall(r"# TYPE (\w+)", serve().scrape().text) if f"`{name}`" not in manual] == []
