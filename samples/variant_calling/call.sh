#!/bin/bash
# Calls variants in all samples together. Usage: call.sh REFERENCE BAM...
set -euo pipefail

reference=$1
shift
bcftools mpileup --no-version -f "$reference" "$@" | bcftools call --no-version -mv | grep -v '^##reference='
