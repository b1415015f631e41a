"""Network cameras on loopback: H.264 in RTP over RTSP, and MJPEG over HTTP. Both want a password."""

import base64
import contextlib
import itertools
import re
import socketserver
import struct
import subprocess
import threading
import time

import cv2
import numpy as np

PASSWORD = "hunter2"
LOGIN = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
FPS = 25
SDP = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=Table\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"


def h264_frames(ffmpeg):
    """Two seconds of a moving picture, each frame a list of its NAL units."""
    options = f"-v error -f lavfi -i testsrc=320x240:r={FPS}:d=2 -pix_fmt yuv420p -c:v libx264 -preset ultrafast"
    options += " -tune zerolatency -g 10 -x264-params aud=1 -f h264 -"
    stream = subprocess.run([ffmpeg, *options.split()], capture_output=True, check=True).stdout
    frames = []
    for unit in re.split(b"\x00{2,3}\x01", stream)[1:]:
        if unit[0] & 0x1F == 9:  # the delimiter that begins a frame
            frames.append([])
        else:
            frames[-1].append(unit)
    return frames


class NetworkCamera(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler, scheme):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"{scheme}://admin:{PASSWORD}@127.0.0.1:{self.server_address[1]}/video"
        self.powered = True
        self.slowness = 1  # how much longer than real time it takes to send its frames
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.powered = False
        self.shutdown()
        self.server_close()

    def ticks(self):
        began = time.monotonic()
        for count in itertools.takewhile(lambda _: self.powered, itertools.count()):
            time.sleep(max(0, began + count * self.slowness / FPS - time.monotonic()))
            yield count


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            while self.server.powered and (line := self.rfile.readline().decode()):
                lines = iter(lambda: self.rfile.readline().decode().strip(), "")
                if not self.answer(*line.split()[:2], dict(each.split(": ", 1) for each in lines)):
                    return

    def send(self, *lines, body=b""):
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + body)


class _Rtsp(_Handler):
    def answer(self, method, _url, headers):
        sequence = f"CSeq: {headers['CSeq']}"
        if headers.get("Authorization") != LOGIN:
            self.send("RTSP/1.0 401 Unauthorized", sequence, 'WWW-Authenticate: Basic realm="camera"')
        elif method == "DESCRIBE":
            self.send("RTSP/1.0 200 OK", sequence, f"Content-Length: {len(SDP)}", body=SDP.encode())
        elif method == "SETUP" and "TCP" not in headers["Transport"]:
            return False
        else:
            self.send("RTSP/1.0 200 OK", sequence, "Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1")
        if method == "PLAY":
            self.play()
        return method != "PLAY"

    def play(self):
        numbers = itertools.count()
        for count in self.server.ticks():
            units = self.server.frames[count % len(self.server.frames)]
            for unit in units:
                kind = 96 | (0x80 if unit is units[-1] else 0)
                packet = struct.pack(">BBHII", 0x80, kind, next(numbers) % 2**16, count * 90000 // FPS, 1) + unit
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


class _Mjpeg(_Handler):
    def answer(self, _method, path, headers):
        if headers.get("Authorization") != LOGIN:
            self.send("HTTP/1.0 401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"')
        elif path != "/video":
            self.send("HTTP/1.0 200 OK", "Content-Type: text/html", body=b"<h1>Camera</h1>")
        else:
            self.send("HTTP/1.0 200 OK", "Content-Type: multipart/x-mixed-replace; boundary=--frame")
            for _ in self.server.ticks():
                self.server.level = (self.server.level + (not self.server.frozen)) % 256
                jpeg = cv2.imencode(".jpg", np.full((48, 64), self.server.level, np.uint8))[1].tobytes()
                length = [f"Content-Length: {len(jpeg)}"] if self.server.gives_length else []
                self.send("--frame", "Content-Type: image/jpeg", *length, body=jpeg + b"\r\n")
        return False


def rtsp_camera(frames):
    camera = NetworkCamera(_Rtsp, "rtsp")
    camera.frames = frames
    return camera


def mjpeg_camera(gives_length=True):
    """Each frame is a grey one level lighter than the last."""
    camera = NetworkCamera(_Mjpeg, "http")
    camera.level, camera.frozen, camera.gives_length = 0, False, gives_length
    return camera
