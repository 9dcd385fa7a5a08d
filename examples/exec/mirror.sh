#!/bin/sh
# A KRM function: reads a ResourceList, names the registry $2 in place of $1, and prints the list.
exec sed "s|$1/|$2/|g"
