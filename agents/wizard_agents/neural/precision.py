"""MOVED"""

from wizard_agents.neural.fast.products import has_bfloat16 as has_bfloat16
from wizard_agents.neural.fast.products import one_thread as openblas_where_faster  # noqa: F401
from wizard_agents.neural.fast.products import product as product
from wizard_agents.neural.fast.products import product_type as product_type
from wizard_agents.neural.fast.products import products_in as products_in
from wizard_agents.neural.fast.products import use_fast_products as use_fast_products
