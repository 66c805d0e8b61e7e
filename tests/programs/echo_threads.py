"""Threads that exchange messages with an echo server over loopback TCP."""

import socket
import socketserver
import threading


class Echo(socketserver.StreamRequestHandler):
    def handle(self):
        for line in self.rfile:
            self.wfile.write(line)


def talk(address):
    with socket.create_connection(address) as connection, connection.makefile("rb") as replies:
        for number in range(20):
            connection.sendall(b"message %d\n" % number)
            replies.readline()


with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo) as server:
    clients = [threading.Thread(target=talk, args=[server.server_address]) for _ in range(4)]
    for client in clients:
        client.start()
        server.handle_request()
    for client in clients:
        client.join()
