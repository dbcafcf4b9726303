import time

import grpc
import pytest

import pianofi


def internal(details):
    return grpc.aio.AioRpcError(grpc.StatusCode.INTERNAL, grpc.aio.Metadata(), grpc.aio.Metadata(), details)


def test_a_refusal_that_cuts_off_a_write_is_retried_and_a_servers_fault_is_not():
    client = pianofi.AsyncClient("127.0.0.1:1")
    assert client._wait_after(internal("Internal error from Core"), 1, time.monotonic()) > 0
    with pytest.raises(pianofi.ServerError, match="INTERNAL"):
        client._wait_after(internal("an internal error"), 1, time.monotonic())
