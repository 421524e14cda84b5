// The work-items of a group of GROUP_SIZE items.

#if GROUP_SIZE == 1
#define group_barrier()
#define get_local_linear_index() 0
#else
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define get_local_linear_index() ((int)(get_local_id(1) * get_local_size(0) + get_local_id(0)))
#endif

// Distributes the integers below `count` over the work-items of the group.
#define FOR_EACH_IN_GROUP(i, count) \
    for (int i = get_local_linear_index(); i < (count); i += GROUP_SIZE)

INLINE int get_group_index(void) {
    return get_group_id(1) * get_num_groups(0) + get_group_id(0);
}
