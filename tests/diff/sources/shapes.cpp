// Compiled twice under different names, so that every COMDAT group has a rival.
struct Shape {
    virtual int area() const {
        return 0;
    }
};

template <int Side> struct Square : Shape {
    int area() const override {
        static int calls;
        return Side * Side + calls++;
    }
};

inline Square<2> small;
static Square<3> large;

extern "C" __attribute__((visibility("default"))) const Shape *NAME(bool is_large) {
    return is_large ? static_cast<const Shape *>(&large) : &small;
}
