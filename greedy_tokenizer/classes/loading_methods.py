from ..sources.rwkv_repos import open_rwkv as open_rwkv
