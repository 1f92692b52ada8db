#include "kernels/program/long_loops.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "kernels/program/builder.h"
#include "kernels/program/regions.h"
#include "kernels/program/walk.h"

namespace variate::program {
namespace {

// A block's values must fit a GPU's registers: eight passes with few each, or else four.
constexpr size_t kFewValues = 28;
constexpr int64_t kLeastBlockedPasses = 64;
// A longer body gains little, and its copies would cost registers and time to compile.
constexpr size_t kMaxBlockedInstructions = 100;
// Of all the bodies that are copied.
constexpr size_t kMaxCopiedInstructions = 250;

// Writes a program again, with other loops in the place of some counted ones.
class LoopWriter {
 public:
  LoopWriter(Program& program, PassCounts& passes)
      : program_(program), builder_(program), passes_(passes), strides_(StridesOf(program)) {}
  virtual ~LoopWriter() = default;

  void Write() {
    Write(program_.body);
    builder_.Finish();
  }

 protected:
  struct Loop {
    const Instruction& whole;
    Stride stride;
    int64_t passes = 0;
  };

  // False if the loop is to stay. Otherwise it need not move the counter.
  virtual bool Replace(const Loop& loop) = 0;

  Register Number(int64_t value) { return builder_.Constant(Type::kInt64, value); }

  // The counter's value so many passes after `from`.
  Register After(const Loop& loop, Register from, Register passes) {
    const Type type = builder_.TypeOf(from);
    const Register step = builder_.Cast(type, Number(loop.stride.step));
    return builder_.Operate(
        Op::kAdd, {from, builder_.Operate(Op::kMultiply, {builder_.Cast(type, passes), step})});
  }

  // One pass without its test. Its counter and its results have registers of their own.
  void Pass(const Loop& loop, Register counter) {
    Instructions pass = loop.whole.body;
    pass.erase(pass.begin() + static_cast<ptrdiff_t>(ExitOf(loop.whole)));
    std::map<Register, Register> copies;
    builder_.Assign(copies[loop.stride.counter] = builder_.NewVariable(builder_.TypeOf(counter)),
                    counter);
    ForEachInstruction(pass, [&](Instruction& each) {
      for (Register& operand : each.operands) {
        if (copies.contains(operand)) operand = copies.at(operand);
      }
      if (!HasResult(each.kind)) return;
      if (each.kind != Kind::kAssign) {
        copies[each.result] = AddRegister(program_, builder_.TypeOf(each.result));
      }
      if (copies.contains(each.result)) each.result = copies.at(each.result);
    });
    builder_.Append(std::move(pass));
  }

  // Makes so many passes from the `first` in a new loop, `block` at a time.
  void Repeat(const Loop& loop, Register first, int64_t passes, int64_t block = 1) {
    const auto label = static_cast<uint32_t>(program_.label_lines.size());
    program_.label_lines.push_back(program_.label_lines[loop.whole.index]);
    const int64_t blocks = passes / block;
    passes_[label] = static_cast<double>(blocks + 1);
    const auto small = [&](int64_t value) { return builder_.Constant(Type::kInt32, value); };
    const Register start = After(loop, loop.stride.counter, first);
    const Register done = builder_.NewVariable(Type::kInt32);
    builder_.Assign(done, small(0));
    builder_.Open();
    builder_.If(builder_.Operate(Op::kLess, {done, small(passes)}), {},
                {{.kind = Kind::kLeave, .index = label}});
    const Register counter = After(loop, start, done);
    for (int64_t i = 0; i < block; ++i) Pass(loop, After(loop, counter, Number(i)));
    builder_.Assign(done, builder_.Operate(Op::kAdd, {done, small(block)}));
    builder_.Enclose(Kind::kLoop, label);
  }

  Program& program_;
  Builder builder_;
  PassCounts& passes_;

 private:
  void Write(const Instructions& list) {
    for (Instruction each : list) {
      if (each.kind == Kind::kLoop && strides_.contains(each.index) &&
          passes_.contains(each.index) && passes_.at(each.index) <= kMostStepBudget) {
        const Loop loop = {each, strides_.at(each.index),
                           static_cast<int64_t>(passes_.at(each.index)) - 1};
        if (Replace(loop)) {
          const Register counter = loop.stride.counter;
          builder_.Assign(counter, After(loop, counter, Number(loop.passes)));
          continue;
        }
      }
      for (Instructions* nested : {&each.body, &each.otherwise}) {
        builder_.Open();
        Write(*nested);
        *nested = builder_.Close();
      }
      builder_.Append({std::move(each)});
    }
  }

  const std::map<uint32_t, Stride> strides_;
};

class Blocker final : public LoopWriter {
 public:
  using LoopWriter::LoopWriter;

 private:
  bool Replace(const Loop& loop) override {
    const std::span body = std::span(loop.whole.body).subspan(ExitOf(loop.whole) + 1);
    const auto is_plain = [](const Instruction& each) {
      return HasResult(each.kind) || each.kind == Kind::kRequire;
    };
    if (loop.passes < kLeastBlockedPasses || body.size() > kMaxBlockedInstructions ||
        !std::ranges::all_of(body, is_plain)) {
      return false;
    }
    std::set<Register> varying = {loop.stride.counter};
    bool takes_log = false;
    for (const Instruction& each : loop.whole.body) {
      if (!HasResult(each.kind) ||
          std::ranges::none_of(each.operands, [&](Register r) { return varying.contains(r); })) {
        continue;
      }
      varying.insert(each.result);
      takes_log |= each.kind == Kind::kOperation && static_cast<Op>(each.index) == Op::kLog;
    }
    if (!takes_log || copied_ + body.size() > kMaxCopiedInstructions) return false;
    copied_ += body.size();
    const int64_t block = varying.size() <= kFewValues ? 8 : 4;
    const int64_t spare = loop.passes % block;
    Repeat(loop, Number(0), loop.passes - spare, block);
    Repeat(loop, Number(loop.passes - spare), spare);
    return true;
  }

  size_t copied_ = 0;
};

class Sharder final : public LoopWriter {
 public:
  Sharder(Program& program, PassCounts& passes, uint32_t shards)
      : LoopWriter(program, passes),
        whole_(program.body),
        total_(program.outputs[0].holder),
        shards_(shards) {}

 private:
  bool Replace(const Loop& plain) override {
    if (plain.passes < shards_ || !OnlyAdds(plain.whole, plain.stride.counter)) return false;
    const Instruction weighted = Weighted(plain.whole);
    const Loop loop = {weighted, plain.stride, plain.passes};
    const Register shard = builder_.Leaf(Kind::kRow, Type::kInt64);
    const int64_t each = loop.passes / shards_;
    Repeat(loop, builder_.Operate(Op::kMultiply, {shard, Number(each)}), each);
    if (loop.passes % shards_ == 0) return true;
    // The first shards take one each of the passes that are left.
    const Register spare = builder_.Operate(Op::kAdd, {shard, Number(each * shards_)});
    builder_.Open();
    Pass(loop, After(loop, loop.stride.counter, spare));
    Instructions last = builder_.Close();
    builder_.If(builder_.Operate(Op::kLess, {spare, Number(loop.passes)}), std::move(last), {});
    return true;
  }

  // Whether no pass leaves anything for another, or for what follows, but the counter and terms.
  bool OnlyAdds(const Instruction& loop, Register counter) const {
    Region region(loop.body);
    if (!region.assigned.erase(total_)) return false;
    region.assigned.erase(counter);
    for (const Register variable : region.assigned) {
      if (!whole_.reads.contains(variable)) continue;
      if (whole_.reads.at(variable) != region.reads[variable]) return false;
    }
    std::set<Register> written;
    std::set<uint32_t> cleared;
    return StartsAfresh(loop.body, region, written, cleared);
  }

  // Whether whatever the region changes is set on every path before it is used.
  static bool StartsAfresh(const Instructions& list, const Region& region,
                           std::set<Register>& written, std::set<uint32_t> cleared) {
    for (const Instruction& each : list) {
      for (const Register operand : each.operands) {
        if (region.assigned.contains(operand) && !written.contains(operand)) return false;
      }
      if (each.kind == Kind::kAssign) written.insert(each.result);
      if (each.kind == Kind::kClearLocal) cleared.insert(each.index);
      if (each.kind == Kind::kStoreLocal && !cleared.contains(each.index)) return false;
      if (!IsControl(each.kind)) continue;
      std::set<Register> arms[2] = {written, written};
      if (!StartsAfresh(each.body, region, arms[0], cleared) ||
          !StartsAfresh(each.otherwise, region, arms[1], cleared)) {
        return false;
      }
      std::erase_if(arms[0], [&](Register r) { return !arms[1].contains(r); });
      written = std::move(arms[0]);
    }
    return true;
  }

  // Each term counts for all shards.
  Instruction Weighted(Instruction loop) {
    const Type type = builder_.TypeOf(total_);
    const Register weight = builder_.Number(type, static_cast<double>(shards_));
    ReplaceEach(loop.body, [&](Instruction each, Instructions& list) {
      if (each.kind == Kind::kOperation && each.operands[0] == total_) {
        const Register term = std::exchange(each.operands[1], AddRegister(program_, type));
        list.push_back({Kind::kOperation,
                        each.operands[1],
                        {weight, term},
                        static_cast<uint32_t>(Op::kMultiply)});
      }
      list.push_back(std::move(each));
    });
    return loop;
  }

  const Region whole_;
  const Register total_;
  const int64_t shards_;
};

}  // namespace

void BlockLoops(Program& program, PassCounts& passes) { Blocker(program, passes).Write(); }

void ShardLoops(Program& program, PassCounts& passes, uint32_t shards) {
  Sharder(program, passes, shards).Write();
}

}  // namespace variate::program
