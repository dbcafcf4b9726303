"""Generate pianofi/v1 from protos/: python tools/make_stubs.py [FOLDER]"""

import sys
from pathlib import Path

from grpc_tools import protoc

root = Path(__file__).parents[1]
folder = sys.argv[1] if len(sys.argv) > 1 else root
outputs = [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc_python")]
sys.exit(protoc.main(["protoc", f"-I{root / 'protos'}", *outputs, "pianofi/v1/pianofi.proto"]))
