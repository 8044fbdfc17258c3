// libstdc++ 12 lets go of the lock of an atomic<shared_ptr> with a relaxed order, which its users could not mend.
#include <bits/atomic_base.h>

#define memory_order_relaxed memory_order_seq_cst
#define memory_order_acquire memory_order_seq_cst  // since a swap may not succeed with a weaker order than it fails
#include_next <bits/shared_ptr_atomic.h>
#undef memory_order_acquire
#undef memory_order_relaxed
