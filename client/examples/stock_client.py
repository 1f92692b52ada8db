"""A client made from nothing but the .proto files, grpcio and grpcio-tools.

mkdir -p stubs/variate && touch stubs/variate/__init__.py
python -m grpc_tools.protoc -Iproto --python_out=stubs --grpc_python_out=stubs proto/variate/v1/*
PYTHONPATH=stubs python client/examples/stock_client.py 127.0.0.1:50051
"""

import array
import sys

import grpc
from variate.v1 import samples_pb2, samples_pb2_grpc

request = samples_pb2.SampleRequest(count=1_000_000)
request.source.distribution.poisson.lam = 10.7
request.origin.address.seed = 6

counts = array.array("q")
with grpc.insecure_channel(sys.argv[1]) as channel:
    for chunk in samples_pb2_grpc.SampleServiceStub(channel).Sample(request):
        counts.frombytes(chunk.values)
print(f"{len(counts)} counts with the sum {sum(counts)}")
