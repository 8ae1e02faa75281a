"""MOVED"""

from wizard_env.support.errors import check_choice as check_choice
from wizard_env.support.errors import check_flag as check_flag
from wizard_env.support.errors import check_int as check_int
from wizard_env.support.errors import check_ints as check_ints
from wizard_env.support.errors import check_number as check_number
