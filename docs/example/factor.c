// Called by the kernel in gain.c.
int factor(unsigned lane) {
    return lane % 2 ? 3 : 5;
}
