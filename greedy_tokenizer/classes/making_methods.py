from ..sources.inspection import load_other as load_other
