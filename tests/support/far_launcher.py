"""A launcher like `docker exec -i`: a server starts the program, so it is no descendant of ours, has the server's
environment and folder, and is not touched by a signal to the client. Only its three streams and its exit code pass.

    far_launcher.py serve SOCKET
    far_launcher.py SOCKET PROGRAM...
"""

import json
import os
import socket
import subprocess
import sys
import threading


def serve(path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path)
        server.listen()
        while True:
            threading.Thread(target=run, args=(server.accept()[0],), daemon=True).start()


def run(client):
    message, streams, _, _ = socket.recv_fds(client, 4096, 3)
    process = subprocess.Popen(json.loads(message), stdin=streams[0], stdout=streams[1], stderr=streams[2], cwd="/")
    for stream in streams:
        os.close(stream)
    with client:
        client.send(str(process.wait()).encode())


def ask(path, argv):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(path)
        socket.send_fds(client, [json.dumps(argv).encode()], [0, 1, 2])
        return int(client.recv(16))


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1] == "serve" else sys.exit(ask(sys.argv[1], sys.argv[2:]))
