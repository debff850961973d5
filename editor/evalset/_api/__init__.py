"""The classes and functions that `import evalset` offers."""

from evalset._api.case import Case as Case
from evalset._api.eval_set import EvalSet as EvalSet
from evalset._api.eval_set import LossError as LossError
from evalset._api.eval_set import load as load
from evalset._api.eval_set import loads as loads
from evalset._api.messages import Attachment as Attachment
from evalset._api.messages import Message as Message
from evalset._api.messages import ToolCall as ToolCall
from evalset._base.errors import EvalSetError as EvalSetError
from evalset._document.set_conversion import Loss as Loss
