# Gives Ollama the AMD GPUs, in its ROCm build. The host needs the ROCm 7 driver.
services:
  ollama:
    image: ollama/ollama:${OLLAMA_VERSION:-0.40.18}-rocm
    devices: [/dev/kfd, /dev/dri]
