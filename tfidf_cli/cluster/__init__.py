"""Shards on Dask: `Index.open(path, cluster=Cluster(address))`. Needs the extra `cluster`."""

from tfidf_cli.cluster.client import Cluster

__all__ = ["Cluster"]
