// Makes the one output of a device link from the code objects of its targets.
#include "driver/device.h"

#include "container/bundle.h"
#include "container/hip_object.h"
#include "input/route.h"
#include "output/report_parts.h"
#include "output/reports.h"

void report_device_inputs(Task *task, Link *link) {
    if (!link->config->reproduce)
        return;
    // The other reports on inputs are written for each target.
    Config config = *link->config;
    config.trace = false;
    config.traced_symbols.count = 0;
    config.why_extract = NULL;
    Link view = *link;
    view.config = &config;
    report_inputs(task, &view);
}

void check_host_objects(Task *task, Link *link) {
    if (!link->config->hip_host_output)
        return;
    bool registers = false;
    VEC_EACH (input, link->inputs) {
        const Unpacked *unpacked = input->file->unpacked;
        if (!unpacked)
            continue;
        registers |= unpacked->host.wanted.count || unpacked->host.entries.count;
        if (unpacked->host.unsupported)
            diag_error(task, MSG_HIP_HOST, "%s: --oformat=hip-host cannot register its kernels: %s",
                       file_label(task, input->file), unpacked->host.unsupported);
    }
    if (registers || task->error_count)
        return;
    diag_warn(
        task, MSG_HIP_HOST,
        "--oformat=hip-host: no input is a host object with a kernel or a device variable, so "
        "HIP will never load this code");
    diag_note(task, "give the host objects, compiled with -fgpu-rdc, to this link too");
}

static void add_names(Task *task, TextVec *to, TextVec names) {
    VEC_EACH (name, names)
        VEC_PUSH(task, *to, *name);
}

static HostNeeds joined_needs(Task *task, const Link *link) {
    HostNeeds needs = {0};
    VEC_EACH (input, link->inputs) {
        const Unpacked *unpacked = input->file->unpacked;
        if (!unpacked)
            continue;
        add_names(task, &needs.wanted, unpacked->host.wanted);
        add_names(task, &needs.defined, unpacked->host.defined);
        add_names(task, &needs.entries, unpacked->host.entries);
    }
    return needs;
}

void pack_targets(Task *task, Link *link) {
    FileParts output = bundle_write(task, &link->device->images);
    if (link->config->offload_compress)
        output = bundle_compress(task, &output);
    if (link->config->hip_host_output) {
        HostNeeds needs = joined_needs(task, link);
        output = hip_object_write(task, &output, &needs);
    }
    link->device->output = output;
}

void write_device_output(Task *task, Link *link) {
    const FileParts *output = &link->device->output;
    link->layout.file_size = output->size;
    if (link->to_memory) {
        link->image = parts_join(task, output);
    } else {
        link->file = outfile_create(task, link->output_path, output->size, false);
        VEC_EACH (part, output->parts)
            outfile_write(task, link->file, part->offset, part->bytes.data, part->bytes.size);
    }
    if (link->config->dependency_file)
        link_report(task, link, MSG_DEPENDENCY_FILE, link->config->dependency_file,
                    depfile_text(task, link));
}
