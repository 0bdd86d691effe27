// The far end of an `axis` link of 32 bits. It is always ready, and writes link.bin.
module recorder (input clk, input rst, input [31:0] data, input valid);
    integer file;
    initial file = $fopen("link.bin", "wb");
    always @(posedge clk) if (!rst && valid) $fwrite(file, "%u", data);
endmodule
