"""Samples as objects, with the interface of perf's module. The raw data's size tells the class."""

import struct

EVTYPE_GENERIC, EVTYPE_PEBS, EVTYPE_PEBS_LL, EVTYPE_IBS = range(4)

_PEBS_SIZE = 144
_LOAD_LATENCY_SIZE = 176


class PerfEvent:
    event_num = 0

    def __init__(self, name: str, comm: str, dso: str, symbol: str, raw_buf: bytes,
                 ev_type: int = EVTYPE_GENERIC):
        self.name = name
        self.comm = comm
        self.dso = dso
        self.symbol = symbol
        self.raw_buf = raw_buf
        self.ev_type = ev_type
        PerfEvent.event_num += 1

    def _take_words(self, offset: int, names: str) -> None:
        for index, name in enumerate(names.split()):
            setattr(self, name, struct.unpack_from("Q", self.raw_buf, offset + 8 * index)[0])

    def show(self) -> None:
        print(f"PMU event: name={self.name:>12}, symbol={self.symbol:>24}, "
              f"comm={self.comm:>8}, dso={self.dso:>12}")


class PebsEvent(PerfEvent):
    """A sample with the registers that Intel's PEBS saves."""

    pebs_num = 0

    def __init__(self, name: str, comm: str, dso: str, symbol: str, raw_buf: bytes,
                 ev_type: int = EVTYPE_PEBS):
        super().__init__(name, comm, dso, symbol, raw_buf, ev_type)
        self._take_words(0, "flags ip ax bx cx dx si di bp sp")
        PebsEvent.pebs_num += 1


class PebsNHM(PebsEvent):
    """The same with a load's latency."""

    pebs_nhm_num = 0

    def __init__(self, name: str, comm: str, dso: str, symbol: str, raw_buf: bytes,
                 ev_type: int = EVTYPE_PEBS_LL):
        super().__init__(name, comm, dso, symbol, raw_buf, ev_type)
        self._take_words(_PEBS_SIZE, "status dla dse lat")
        PebsNHM.pebs_nhm_num += 1


def create_event(name: str, comm: str, dso: str, symbol: str, raw_buf: bytes) -> PerfEvent:
    kind = {_PEBS_SIZE: PebsEvent, _LOAD_LATENCY_SIZE: PebsNHM}.get(len(raw_buf), PerfEvent)
    return kind(name, comm, dso, symbol, raw_buf)
