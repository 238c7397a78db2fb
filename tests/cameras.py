"""Cameras on this machine's loopback address."""

import base64
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
from films import HEIGHT, WIDTH, film, until

FPS, LOOP = 20, film(80, first=40)
USER, PASSWORD = "viewer", "s3cr3tHorse"


def broadcast(container, going, ticks=lambda n: n):
    """H.264 at real time, for as long as `going()`."""
    stream = container.add_stream("libx264", FPS, {"preset": "ultrafast", "tune": "zerolatency", "g": "10"})
    encoder = stream.codec_context
    encoder.width, encoder.height, encoder.thread_count = WIDTH, HEIGHT, 1
    for n in paced(going):
        frame = av.VideoFrame.from_ndarray(LOOP[n % len(LOOP)].copy(), "rgb24")
        frame.pts, frame.time_base = ticks(n), Fraction(1, FPS)
        container.mux(stream.encode(frame))


def paced(going):
    began, n = time.monotonic(), 0
    while going():
        yield n
        n += 1
        time.sleep(max(began + n / FPS - time.monotonic(), 0))


class WebCamera(ThreadingHTTPServer):
    """Sends MJPEG, or MPEG-TS if the path says so. `state` is on, closed, stalled or restarting."""

    def __init__(self, password=PASSWORD):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.state, self.password, self.file = "on", password, None
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def url(self, path="video.ts", password=None):
        return f"http://{USER}:{password or self.password}@127.0.0.1:{self.server_port}/{path}"

    def __exit__(self, *_):
        self.state = "closed"
        self.shutdown()
        self.server_close()

    def outage(self, kind, seconds):
        self.state = kind
        threading.Timer(seconds, setattr, [self, "state", "on"]).start()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        login = base64.b64encode(f"{USER}:{self.server.password}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {login}":
            self._answer(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": "0"})
        elif self.server.file:
            self._answer(200, {"Content-Length": len(self.server.file)})
            self.wfile.write(self.server.file)
        elif self._going():
            with suppress(OSError, av.FFmpegError):
                self._transport() if ".ts" in self.path else self._pictures()

    def _going(self):
        until(lambda: self.server.state != "stalled")
        return self.server.state != "closed"

    def _transport(self):
        self._answer(200, {})
        while self._going():
            self.server.state = "on"
            with av.open(self.wfile, "w", "mpegts", {"flush_packets": "1"}) as container:
                broadcast(container, lambda: self._going() and self.server.state != "restarting")

    def _pictures(self):
        self._answer(200, {"Content-Type": "multipart/x-mixed-replace; boundary=next"})
        for n in paced(self._going):
            jpeg = cv2.imencode(".jpg", LOOP[n % len(LOOP)][..., ::-1])[1].tobytes()
            self.wfile.write(
                b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
            )

    def _answer(self, code, headers):
        self.send_response(code)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def rtsp_camera(folder, port):
    """MediaMTX with nothing but RTSP over TCP, and a thread that feeds it. Yields the URL."""
    settings = folder / "mediamtx.yml"
    settings.write_text(
        f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\nrtmp: no\nhls: no\nwebrtc: no\nsrt: no\n"
        f"authInternalUsers: [{{user: {USER}, pass: {PASSWORD}, "
        "permissions: [{action: publish}, {action: read}]}]\n"
        "paths: {camera: }\n"
    )
    url, ended = f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{port}/camera", threading.Event()

    def feed():
        with (
            suppress(OSError, av.FFmpegError),
            av.open(url, "w", "rtsp", {"rtsp_transport": "tcp"}) as container,
        ):
            broadcast(container, lambda: not ended.is_set())

    with subprocess.Popen(["mediamtx", settings], stdout=subprocess.PIPE, text=True, cwd=folder) as server:
        try:
            assert any("[RTSP]" in line for line in server.stdout)
            threading.Thread(target=feed, daemon=True).start()
            assert any("is publishing" in line for line in server.stdout)
            yield url
        finally:
            ended.set()
            server.kill()
