/* OpenMP's functions, for code whose pragmas are ignored: every team has one thread. */
#ifndef JITOPS_SHIMS_OMP_H
#define JITOPS_SHIMS_OMP_H

/* NOLINTBEGIN(modernize-*, *-identifier-naming): C files include it too, and the names are OpenMP's */
#include <pthread.h>
#include <time.h>

static inline int omp_get_thread_num(void) { return 0; }
static inline int omp_get_num_threads(void) { return 1; }
static inline int omp_get_max_threads(void) { return 1; }
static inline int omp_get_thread_limit(void) { return 1; }
static inline int omp_get_num_procs(void) { return 1; }
static inline int omp_get_level(void) { return 0; }
static inline int omp_get_active_level(void) { return 0; }
static inline int omp_in_parallel(void) { return 0; }
static inline int omp_get_dynamic(void) { return 0; }
static inline int omp_get_nested(void) { return 0; }

/* These are requests, which OpenMP lets the thread limit overrule. */
static inline void omp_set_num_threads(int count) { (void)count; }
static inline void omp_set_dynamic(int on) { (void)on; }
static inline void omp_set_nested(int on) { (void)on; }
static inline void omp_set_max_active_levels(int levels) { (void)levels; }

static inline double omp_get_wtime(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (1e-9 * (double)now.tv_nsec);
}
static inline double omp_get_wtick(void) { return 1e-9; }

/* Locks are real, since a program may have threads of its own. */
typedef pthread_mutex_t omp_lock_t;
static inline void omp_init_lock(omp_lock_t* lock) { pthread_mutex_init(lock, NULL); }
static inline void omp_destroy_lock(omp_lock_t* lock) { pthread_mutex_destroy(lock); }
static inline void omp_set_lock(omp_lock_t* lock) { pthread_mutex_lock(lock); }
static inline void omp_unset_lock(omp_lock_t* lock) { pthread_mutex_unlock(lock); }
static inline int omp_test_lock(omp_lock_t* lock) { return pthread_mutex_trylock(lock) == 0; }
/* NOLINTEND(modernize-*, *-identifier-naming) */

#endif
