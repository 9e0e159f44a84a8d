#!/usr/bin/env bash
# Installs Ollama and a tiny model in $REBUTTAL_TEST_TOOLS/ollama, for tests/providers/test_ollama.py.
# If either cannot be downloaded, it writes the reason there, and that test is skipped with it.
set -euo pipefail

folder=$REBUTTAL_TEST_TOOLS/ollama
server_package='ollama=0.24.0=cpu*'
hub_package=huggingface_hub==2.8.0
model=HuggingFaceTB/SmolLM2-135M-Instruct
model_files=(config.json generation_config.json tokenizer.json tokenizer_config.json
  special_tokens_map.json model.safetensors)

give_up() {
  echo "$1" >"$folder/unavailable"
  echo "Skipping the test of a real Ollama: $1" >&2
  exit 0
}

if [[ $(cat "$folder/installed" 2>/dev/null) == "$server_package $model" ]]; then
  exit 0
fi
rm -rf "$folder"
mkdir -p "$folder"

command -v micromamba >/dev/null || give_up "micromamba, which installs Ollama, is not on PATH."
micromamba create --yes --quiet --prefix "$folder/server" --channel conda-forge "$server_package" ||
  give_up "$server_package could not be downloaded from conda-forge."

python3 -m venv "$folder/hub"
"$folder/hub/bin/pip" install --quiet "$hub_package" ||
  give_up "$hub_package could not be installed."
HF_HOME=$folder/hub/home "$folder/hub/bin/hf" download "$model" "${model_files[@]}" \
  --local-dir "$folder/model" >/dev/null || give_up "$model could not be downloaded."

echo "$server_package $model" >"$folder/installed"
