// Where lowered variables and arrays live, and the checked ways to reach them.
#ifndef VARIATE_KERNELS_PROGRAM_STORAGE_H_
#define VARIATE_KERNELS_PROGRAM_STORAGE_H_

#include <cstdint>
#include <map>
#include <optional>

#include "kernels/program/builder.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

// A scalar, an array, or the part of an array that some leading indices select.
struct Place {
  enum Kind { kValue, kVariable, kLocal, kInput };

  Kind kind = kValue;
  // A register, or an index into the program's locals or inputs.
  uint32_t holder = 0;
  // As it was declared.
  const Symbol* array = nullptr;
  // How many axes have an index, and the row-major position among those axes.
  uint32_t axis = 0;
  Register position = 0;
};

class Storage {
 public:
  Storage(Program& program, Builder& builder, size_t max_local_bytes)
      : program_(program), builder_(builder), max_local_bytes_(max_local_bytes) {}

  // A name that is never written again needs no variable.
  Place NewScalar(const Symbol& symbol, Register value);
  // Zeroed. All calls of a function share its arrays, since no two are under way at once. Throws
  // `CompileError` if the run has no room.
  Place NewArray(const Symbol& symbol);

  // An int64, along the `axis`th axis that the place has left.
  Register Extent(const Place& place, uint32_t axis);
  void Index(Place& place, Register index, int line);

  Register Load(const Place& place);
  void Store(const Place& place, Register value);

 private:
  Program& program_;
  Builder& builder_;
  const size_t max_local_bytes_;
  std::map<const Symbol*, uint32_t> locals_;
  size_t local_bytes_ = 0;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_STORAGE_H_
