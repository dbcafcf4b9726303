"""The published hFT-Transformer of AMT-APC, at full size, for its checkpoints `apc.pth` and `amt.pth`."""
