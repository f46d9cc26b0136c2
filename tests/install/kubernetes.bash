# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the tests of the image and the manifests share. Load it after helpers.

MANIFESTS=$ROOT/packaging/kubernetes
LABEL=gpupeer.feature.node.kubernetes.io

# need_kubernetes: puts conda-forge's builds of Kubernetes and etcd on PATH.
need_kubernetes() {
	local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/gpupeer/servers/kubernetes

	[ -x "$prefix/bin/kubectl" ] ||
		micromamba create --quiet --yes --prefix "$prefix" --override-channels \
			--channel conda-forge kubernetes-{server,client}=1.34 etcd
	PATH=$PATH:$prefix/bin
}

# pod_of KIND <MANIFESTS: the spec of the pods that the object of that kind makes, as JSON.
pod_of() {
	kubectl annotate --local --filename=- --output=json read=yes |
		jq --arg kind "$1" 'select(.kind == $kind).spec.template.spec'
}

# labels_in FEATURE_FILE: its labels on one line, sorted and without their prefix.
labels_in() {
	sed -n "s|^$LABEL/||p" "$1" | sort | xargs
}
