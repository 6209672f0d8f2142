/* Prints this core's limits with AVX2: exact int8 multiply-adds a second, then bytes read a second from buffers of the
   sizes given in KiB. Each is the best of many short runs. */
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* The kernels' own instructions for 64 products, on registers alone. */
static double multiply(void) {
    enum { TURNS = 20000, SUMS = 6 };
    __m256i sums[SUMS] = {0}, x = _mm256_set1_epi8(3), y = x, ones = _mm256_set1_epi16(1);
    for (int turn = 0; turn < TURNS; turn++)
        for (int s = 0; s < SUMS; s++) {
            __asm__ volatile("" : "+x"(x), "+x"(y), "+x"(sums[s]));
            __m256i fours = _mm256_add_epi16(_mm256_maddubs_epi16(x, y), _mm256_maddubs_epi16(y, x));
            sums[s] = _mm256_add_epi32(sums[s], _mm256_madd_epi16(fours, ones));
        }
    return 64.0 * TURNS * SUMS;
}

static double read_all(const volatile __m256i *buffer, size_t bytes) {
    size_t passes = 1 + (1 << 22) / bytes; /* or reading the clock would count */
    for (size_t pass = 0; pass < passes; pass++)
        for (size_t i = 0; i < bytes / sizeof *buffer; i += 4) buffer[i], buffer[i + 1], buffer[i + 2], buffer[i + 3];
    return passes * bytes;
}

static double best_rate(const void *buffer, size_t bytes) {
    double best = 0;
    for (int run = 0; run < (bytes > 1 << 24 ? 5 : 200); run++) {
        double start = now(), work = buffer ? read_all(buffer, bytes) : multiply(), rate = work / (now() - start);
        if (rate > best) best = rate;
    }
    return best;
}

int main(int count, char **arguments) {
    printf("%g\n", best_rate(NULL, 0));
    for (int i = 1; i < count; i++) {
        size_t bytes = atol(arguments[i]) << 10;
        void *buffer = memset(aligned_alloc(64, bytes), 1, bytes);
        printf("%g\n", best_rate(buffer, bytes));
        free(buffer);
    }
}
