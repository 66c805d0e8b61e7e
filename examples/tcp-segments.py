"""Prints each TCP segment that arrives on an established IPv4 connection, then totals.

    spoor script -s tcp-segments.py --all -e 'kprobe:tcp_rcv_established
        local=sk->__sk_common.skc_rcv_saddr:u32 local_port=sk->__sk_common.skc_num:u16
        peer=sk->__sk_common.skc_daddr:u32 peer_port=sk->__sk_common.skc_dport:u16 size=skb->len'
"""

import socket
import struct
from collections import Counter

segments: Counter[str] = Counter()
sizes: Counter[str] = Counter()


def endpoint(address: int, port: int) -> str:
    return f"{socket.inet_ntoa(struct.pack('=I', address))}:{port}"


def probe__tcp_rcv_established(event_name: str, context: object, cpu: int, secs: int, nsecs: int,
                               tid: int, comm: str, callchain: object, local: int, local_port: int,
                               peer: int, peer_port: int, size: int) -> None:
    # Of the four, the kernel keeps only the local port in the machine's byte order.
    flow = f"{endpoint(peer, socket.ntohs(peer_port))} > {endpoint(local, local_port)}"
    segments[flow] += 1
    sizes[flow] += size
    print(f"{secs}.{nsecs // 1000:06} {flow} {size} bytes")


def trace_end() -> None:
    for flow in sorted(segments):
        print(f"total {flow} {sizes[flow]} bytes in {segments[flow]} segments")
