#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.h"
#include "cli/printing.h"

using namespace opnum::cli;

namespace {

int dispatch(int argc, char** argv) {
  CLI::App app("Runs ONNX models, ND4J graphs and single ops on .npy files.", "opnum");
  // A path may start with a slash on Windows too.
  app.allow_windows_style_options(false);
  app.require_subcommand(1);
  app.fallthrough();
  app.set_version_flag("--version", opnumVersion());
  int32_t threads = 0;
  app.add_option("--threads", threads, "Use at most this many threads");
  std::string device = "cpu";
  app.add_option("--device", device,
                 "Where to compute: cpu, cuda, opencl, or a numbered one such as cuda:1");

  RunOptions run;
  CLI::App* runCommand = app.add_subcommand("run", "Run a saved graph");
  runCommand->add_option("graph", run.graph, "An ONNX model or a FlatGraph file")->required();
  runCommand
      ->add_option("-i,--input", run.inputs,
                   "An input; repeat for more. Strings are the lines of a text file")
      ->type_name("NAME=FILE.npy")
      ->allow_extra_args(false);
  runCommand
      ->add_option("-o,--output", run.outputs,
                   "A variable to print or save; by default, the final ones")
      ->type_name("NAME[=FILE.npy]")
      ->allow_extra_args(false);

  runCommand->add_flag("--profile", run.profiles,
                       "Show each step's time and memory, on standard error");
  runCommand->add_option("--seed", run.seed,
                         "Seed of the random nodes; 0 gives a new one each time");
  runCommand
      ->add_option("--max-memory", run.maxBytes,
                   "Memory limit, such as 500MB; by default, all of the machine's")
      ->transform(CLI::AsSizeValue(true));
  runCommand
      ->add_option("--max-iterations", run.maxIterations,
                   "Limit on the iterations of all loops together")
      ->check(CLI::PositiveNumber);
  runCommand->add_flag("--no-optimize", run.skipsPasses, "Run each node by itself");

  InspectOptions inspect;
  CLI::App* inspectCommand =
      app.add_subcommand("inspect", "List a graph's inputs, outputs, ops and fused groups");
  inspectCommand->add_option("graph", inspect.graph, "An ONNX model or a FlatGraph file")
      ->required();
  inspectCommand->add_flag("--dot", inspect.drawsDot, "Draw it instead, in Graphviz's language");
  inspectCommand
      ->add_option("-o,--output", inspect.outputs,
                   "Plan for this variable; by default, for the final ones")
      ->type_name("NAME")
      ->allow_extra_args(false);
  inspectCommand
      ->add_option("--free-size", inspect.freeSize,
                   "Plan with this for each free size; by default, 1")
      ->check(CLI::PositiveNumber);

  ExecOptions exec;
  CLI::App* execCommand = app.add_subcommand("exec", "Run one op");
  execCommand->add_option("op", exec.op, "The op, such as tanh, scalar.add or transform_strict.29")
      ->required();
  execCommand->add_option("operands", exec.operands, ".npy files or numbers");
  execCommand->add_option("-p,--params", exec.params, "The op's parameters, with commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  execCommand->add_option("-d,--dims", exec.dims, "Axes, with commas; a reduction's default is all")
      ->delimiter(',')
      ->allow_extra_args(false);
  execCommand->add_flag("--keep-dims", exec.keepsDims, "Keep reduced axes, with size 1");
  execCommand
      ->add_option("--seed", exec.seed,
                   "A random op's seed, where 0 uses the clock; a stateless op takes two: S0,S1")
      ->delimiter(',')
      ->allow_extra_args(false);
  execCommand->add_option("--shape", exec.shape, "The shape of a random op's result, with commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  execCommand->add_option("--dtype", exec.dtype,
                          "The result's dtype; with the op 'assign', this casts");
  execCommand->add_option("-o,--output", exec.output, "Save the result, and print nothing")
      ->type_name("FILE.npy");

  std::string filter;
  CLI::App* opsCommand = app.add_subcommand("ops", "List the ops");
  opsCommand->add_option(
      "filter", filter,
      "Only this family, or 'named' for the named ops, or one of their names or headings");

  const CLI::App* infoCommand =
      app.add_subcommand("info", "Show the version, instruction set, threads and devices");

  CLI11_PARSE(app, argc, argv);
  check(opnumSetNumThreads(threads));
  if (*runCommand) runGraph(run, Device(device));
  if (*inspectCommand) inspectGraph(inspect, Device(device));
  if (*execCommand) execOp(exec, Device(device));
  if (*opsCommand) listOps(filter);
  if (*infoCommand) printInfo();
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return dispatch(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "opnum: " << printable(error.what()) << '\n';
    return dynamic_cast<const Interrupted*>(&error) != nullptr ? 130 : 1;
  }
}
