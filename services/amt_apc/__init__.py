"""AMT-APC: a transcription model fine-tuned into an arranger."""
