// libstdc++ 12 lets go of the lock of an atomic<shared_ptr> with a relaxed order, which its users could not mend.
#include <bits/atomic_base.h>

#define memory_order_relaxed memory_order_seq_cst
#include_next <bits/shared_ptr_atomic.h>
#undef memory_order_relaxed
