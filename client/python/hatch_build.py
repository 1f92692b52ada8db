"""Puts the API and the header library into the package when it is built."""

import shutil
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class DataHook(BuildHookInterface[Any]):
    """Fills `variate/data`.

    The API goes in as descriptors. Generated modules would demand a Protobuf runtime as new as the
    compiler that made them.
    """

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        if (root / "PKG-INFO").exists():  # A source distribution, which has them already.
            return
        checkout, data = root.parents[1], root / "variate" / "data"
        shutil.rmtree(data, ignore_errors=True)
        shutil.copytree(checkout / "kernels" / "include", data / "include")
        shutil.copytree(checkout / "proto" / "variate", data / "proto" / "variate")
        files = sorted(str(path) for path in data.rglob("*.proto"))
        options = [f"--proto_path={data / 'proto'}", f"--descriptor_set_out={data / 'api.binpb'}"]
        if protoc.main(["protoc", *options, "--include_imports", *files]) != 0:
            raise RuntimeError("the .proto files did not compile")
