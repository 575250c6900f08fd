#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.h"
#include "cli/printing.h"

using namespace opnum::cli;

namespace {

int dispatch(int argc, char** argv) {
  CLI::App app("Runs ND4J graphs and single ops on .npy files.", "opnum");
  app.require_subcommand(1);
  app.fallthrough();
  app.set_version_flag("--version", opnumVersion());
  int32_t threads = 0;
  app.add_option("--threads", threads, "Use at most this many threads");

  RunOptions run;
  CLI::App* runCommand = app.add_subcommand("run", "Run a saved graph");
  runCommand->add_option("graph", run.graph, "A FlatGraph file")->required();
  runCommand->add_option("-i,--input", run.inputs, "An input; repeat for more")
      ->type_name("NAME=FILE.npy")
      ->allow_extra_args(false);
  runCommand
      ->add_option("-o,--output", run.outputs,
                   "A variable to print or save; by default, the final ones")
      ->type_name("NAME[=FILE.npy]")
      ->allow_extra_args(false);

  std::string graph;
  CLI::App* inspectCommand =
      app.add_subcommand("inspect", "List a graph's inputs, outputs and ops");
  inspectCommand->add_option("graph", graph, "A FlatGraph file")->required();

  ExecOptions exec;
  CLI::App* execCommand = app.add_subcommand("exec", "Run one op");
  execCommand->add_option("op", exec.op, "As in tanh, scalar.add or transform_strict.29")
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
                   "For a random op, where 0 takes the clock; a pair for a stateless one")
      ->delimiter(',')
      ->allow_extra_args(false);
  execCommand->add_option("--shape", exec.shape, "The shape of a random op's result, with commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  execCommand->add_option("--dtype", exec.dtype,
                          "The result's dtype; with the op 'assign', this casts");
  execCommand->add_option("-o,--output", exec.output, "Save the result, and print nothing")
      ->type_name("FILE.npy");

  std::string family;
  CLI::App* opsCommand = app.add_subcommand("ops", "List the ops");
  opsCommand->add_option("family", family, "Only this family");

  const CLI::App* infoCommand =
      app.add_subcommand("info", "Show the version, instruction set and threads");

  CLI11_PARSE(app, argc, argv);
  check(opnumSetNumThreads(threads));
  if (*runCommand) runGraph(run);
  if (*inspectCommand) inspectGraph(graph);
  if (*execCommand) execOp(exec);
  if (*opsCommand) listOps(family);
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
    return 1;
  }
}
